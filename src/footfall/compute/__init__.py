"""Where torch runs, at what precision and on how many threads, and where its weights come from."""
