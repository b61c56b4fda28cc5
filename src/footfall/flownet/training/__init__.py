"""Training the network, on labels or on pseudo-labels."""
