"""Values that code reads, so that the model need not compute them."""
