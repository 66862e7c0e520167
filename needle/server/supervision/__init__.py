"""Keeps a worker running on a sound model file."""
