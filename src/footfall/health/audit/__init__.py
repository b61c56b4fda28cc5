"""How accurate a counter is, from clips that a person counts."""
