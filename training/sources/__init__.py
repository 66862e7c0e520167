"""Each module draws tool sets of one kind for the mix, without end."""
