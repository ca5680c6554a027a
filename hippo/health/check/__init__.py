"""`hippo check`: the change that is judged, and a module for each rule."""
