"""The token loop and its drafts."""
