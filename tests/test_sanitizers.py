"""The kernel under the address, undefined-behaviour and thread sanitizers."""

import os
import subprocess
from pathlib import Path

import pytest

from build import kernel
from needle.backends.kernel.binding import TYPES
from tests.support import INSTRUCTION_SET, needs_kernel
from tests.synthetic import write_weights


@needs_kernel
@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_the_kernel_is_clean(tmp_path, sanitizer):
    program, weights = tmp_path / "sanitized", tmp_path / "weights"
    flags = [flag for flag in kernel.flags(INSTRUCTION_SET) if flag != "-O3"]
    flags += [
        "-O1",
        "-g",
        f"-fsanitize={sanitizer}",
        "-fno-sanitize-recover=all",
        f"-I{kernel.SOURCE.parent}",
    ]
    source = Path(__file__).with_name("sanitized.c")
    subprocess.run([os.environ.get("CC", "cc"), *flags, source, "-lm", "-o", program], check=True)
    # Older sanitizers cannot start where Linux spreads addresses widely.
    launcher = ["setarch", "--addr-no-randomize"] * (os.uname().sysname == "Linux")
    for types in TYPES:
        command = [*launcher, program, weights, *map(str, [*types, *write_weights(weights, *types)])]
        result = subprocess.run(command, capture_output=True, text=True, timeout=300)
        assert (result.stderr, result.returncode, result.stdout) == ("", 0, "60 passes\n")
