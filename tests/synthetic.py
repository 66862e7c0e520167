"""A small model of random weights, for the C programs that drive the kernel."""

import gguf
import numpy as np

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
