"""Calibrating cameras and their clocks from the people whom they see."""
