"""Settles a process's memory once it has started."""

import ctypes
import gc


def settle() -> None:
    """No request then pays for looking through what start-up made, and glibc gives back what it freed."""
    gc.freeze()
    if trim := getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
