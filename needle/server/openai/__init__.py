"""OpenAI's chat completions and responses, on the same engine as /complete."""
