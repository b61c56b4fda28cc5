"""The linker for boxes, and for points at low rates."""
