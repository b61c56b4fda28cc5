"""Cameras, their footage and its clock, and the floor that they watch."""

from footfall.scene.scene import Scene, load_area, load_scene

__all__ = ["Scene", "load_area", "load_scene"]
