"""A camera from pixels whose places on the floor are known."""
