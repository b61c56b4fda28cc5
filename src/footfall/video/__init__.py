"""Pictures from files and streams, and video out."""
