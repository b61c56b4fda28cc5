"""Boxes with identities in one view, frame by frame."""
