"""Whether the cameras are sound, and how far to trust a result."""
