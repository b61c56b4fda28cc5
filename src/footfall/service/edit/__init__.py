"""The page on which a site is set up."""
