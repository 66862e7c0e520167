"""One job, top to bottom: tools, prompt, decode, check, verdict."""
