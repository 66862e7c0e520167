"""Builds the executables: `scripts/build`. See docs/executables.md."""
