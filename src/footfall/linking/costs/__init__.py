"""What a link, a gap, a birth and a pair of choices cost, as negative log likelihoods."""
