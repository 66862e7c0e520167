"""Whether calls fit their schemas and have a source in what was said."""
