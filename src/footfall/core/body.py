"""The size of a typical adult, in metres."""

HEIGHT = 1.75
WIDTH = 0.55
"""With the arms, and averaged over the ways that they may face."""
