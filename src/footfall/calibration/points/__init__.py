"""Calibrating a camera from spots on the floor whose places are known."""
