"""What runs the model, behind one interface."""
