"""The page on which a person counts clips, to prove a counter's accuracy."""
