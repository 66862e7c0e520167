"""needle's own forward pass for its own model, on x86-64. Its source is in csrc."""
