"""Where the frozen program starts."""

import contextlib
import importlib

from needle.__main__ import main

# As in any Python, though here only from the program's own folder. The fault tests come in this way.
with contextlib.suppress(ModuleNotFoundError):
    importlib.import_module("sitecustomize")

main()
