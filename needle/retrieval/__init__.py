"""Finds the few tools of a large catalogue that a request may need."""
