"""What state the brain is in."""
