# PyInstaller's recipe for the folder. `scripts/build` runs it, in an environment made for the purpose.
import os
import sys

from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata

# Every Linux has these, and a copy of ours would replace the one that its GPU driver was built for.
# On macOS they stay: numpy and Python load their own copies, by path.
SYSTEM_LIBRARIES = ("libstdc++.so", "libgcc_s.so", "libz.so")
# What the libraries can use and needle does not.
UNUSED = [
    *("needle.tuning", "hf_xet", "setuptools", "sitecustomize", "tkinter", "curses", "readline", "sqlite3"),
    *("numpy.f2py", "numpy.testing", "numpy.random", "pydoc_data", "unittest", "uvloop"),
]
signing = {}
if sys.platform == "darwin":
    signing["codesign_identity"] = os.environ.get("NEEDLE_SIGNING_IDENTITY") or None
    signing["entitlements_file"] = os.path.join(SPECPATH, "entitlements.plist")

analysis = Analysis(
    [os.path.join(SPECPATH, "entry.py")],
    datas=[
        *collect_data_files("needle", includes=["**/*.json", "**/*.html", "**/*.css", "**/*.js", "**/*.safetensors"]),
        *collect_data_files("tzdata"),
        *(entry for name in ("needle-server", "llguidance", "mcp", "httpx2", "httpcore2") for entry in copy_metadata(name)),
    ],
    hiddenimports=["llama_cpp.llama_cpp", *collect_submodules("uvicorn.lifespan"), *collect_submodules("tzdata")],
    excludes=UNUSED,
    optimize=0,  # asserts guard the caches' invariants
)
binaries = [entry for entry in analysis.binaries if not os.path.basename(entry[0]).startswith(SYSTEM_LIBRARIES)]
options = [("X utf8", None, "OPTION"), ("unbuffered", None, "OPTION")]
program = EXE(PYZ(analysis.pure), analysis.scripts, options, exclude_binaries=True, name="needle", **signing)
COLLECT(program, binaries, analysis.datas, name="needle")
