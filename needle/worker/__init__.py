"""The process that owns the model: its pipe, its scheduler and its loading."""
