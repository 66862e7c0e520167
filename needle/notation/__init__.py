"""How prompts are written and answers are read."""
