"""The network: its layers, what it is shown, and its file."""
