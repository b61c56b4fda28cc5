"""Calibrating cameras, and finding what is wrong with their geometry and clocks."""
