"""From boxes in several views to people on the floor."""
