"""What footfall serves over HTTP."""
