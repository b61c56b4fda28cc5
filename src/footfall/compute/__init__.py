"""Where torch runs, at what precision and on how many threads."""
