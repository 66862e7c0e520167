"""The kernel under the address, undefined-behaviour and thread sanitizers."""

import os
import subprocess
from pathlib import Path

import gguf
import numpy as np
import pytest

from build import kernel
from tests.support import needs_kernel

LAYERS, WIDTH, HIDDEN, VOCABULARY = 2, 256, 512, 1024  # as in sanitized.c


def write_weights(path):
    """The tensors in the order of `binding.plan`, and where each begins."""
    chance, norm = np.random.default_rng(1), np.ones(WIDTH, np.float32)

    def matrix(rows, columns=WIDTH):
        return gguf.quantize(
            chance.normal(0, 0.05, (rows, columns)).astype(np.float32), gguf.GGMLQuantizationType.Q8_0
        )

    tensors = [matrix(VOCABULARY), norm]
    for _ in range(LAYERS):
        rows = (WIDTH, WIDTH // 4, WIDTH // 4, WIDTH, HIDDEN, HIDDEN)
        tensors += [norm, norm, *map(matrix, rows), matrix(WIDTH, HIDDEN)]
    path.write_bytes(b"".join(tensor.tobytes() for tensor in tensors))
    return np.cumsum([0, *(tensor.nbytes for tensor in tensors[:-1])])


@needs_kernel
@pytest.mark.parametrize("sanitizer", ["address,undefined", "thread"])
def test_the_kernel_is_clean(tmp_path, sanitizer):
    program, offsets = tmp_path / "sanitized", write_weights(tmp_path / "weights")
    flags = [flag for flag in kernel.FLAGS.split() if flag not in ("-shared", "-O3")]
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
    result = subprocess.run(
        [*launcher, program, tmp_path / "weights", *map(str, offsets)],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (result.stderr, result.returncode, result.stdout) == ("", 0, "60 passes\n")
