"""The linker for people on the floor."""
