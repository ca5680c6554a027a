"""The block of memory that an agent is given."""
