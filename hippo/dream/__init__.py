"""All that asks a model, and the one path by which its changes reach the notes."""
