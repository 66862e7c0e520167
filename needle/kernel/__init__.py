"""needle's own forward pass for its own model, on x86-64. The C files beside this one are its source."""
