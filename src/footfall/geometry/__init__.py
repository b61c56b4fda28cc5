"""Cameras, lenses and the grid on the floor."""
