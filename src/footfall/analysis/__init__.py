"""Counts, heat maps and mistakes, from tracks."""
