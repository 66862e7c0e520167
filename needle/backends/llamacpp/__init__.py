"""llama.cpp as a backend, for any model and device."""
