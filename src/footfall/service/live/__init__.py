"""The service that counts live cameras: its store, its page and its outputs."""
