"""A small model of random weights, for the C programs that drive the kernel."""

import gguf
import numpy as np

from needle.backends.kernel.binding import Q6_K

LAYERS, WIDTH, HIDDEN, VOCABULARY = 2, 256, 512, 1024  # as in sanitized.c


def write_weights(path, body, table):
    """The tensors in the order of `binding.plan`, and where each begins."""
    chance, norm = np.random.default_rng(1), np.ones(WIDTH, np.float32)

    def matrix(rows, columns=WIDTH, kind=body):
        if kind != Q6_K:
            weights = chance.normal(0, 0.05, (rows, columns)).astype(np.float32)
            return gguf.quantize(weights, gguf.GGMLQuantizationType(kind))
        blocks = chance.integers(0, 256, (rows, 210), np.uint8)  # gguf cannot write this type
        blocks[:, -2:] = np.array([4e-5], np.float16).view(np.uint8)
        return blocks

    tensors = [matrix(VOCABULARY, kind=table), norm]
    for _ in range(LAYERS):
        rows = (WIDTH, WIDTH // 4, WIDTH // 4, WIDTH, HIDDEN, HIDDEN)
        tensors += [norm, norm, *map(matrix, rows), matrix(WIDTH, HIDDEN)]
    path.write_bytes(b"".join(tensor.tobytes() for tensor in tensors))
    return np.cumsum([0, *(tensor.nbytes for tensor in tensors[:-1])])
