"""What the commit history teaches."""
