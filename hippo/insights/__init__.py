"""Reports on agents' sessions. None asks a model."""
