"""needle's own forward pass for its own model. Its source is in csrc."""
