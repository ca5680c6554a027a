"""Sessions of agents: the record of one that has ended, and the local journal of one at work."""
