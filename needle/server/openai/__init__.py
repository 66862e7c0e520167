"""OpenAI's chat completions, on the same engine as /complete."""
