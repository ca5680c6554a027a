"""Notes: their format, anchors, twins and links."""
