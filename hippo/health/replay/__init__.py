"""`hippo eval history`: the guard and `where`, replayed on the repository's own past."""
