"""The linkers that the MVFlow paper compares."""
