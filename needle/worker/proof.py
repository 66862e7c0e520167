"""Asks a device something with a known answer. A GPU that overflows gives nonsense, and no error."""

import contextlib
from collections.abc import Callable

from needle.backends.interface import Backend, Prompt, Start, Step, Work
from needle.backends.llamacpp.model import Model
from needle.errors import DeviceError, ModelError
from needle.worker.scheduler import finish

# Whatever it was tuned for, a language model can go on with this. Repeated words would leave it to rounding.
TEXT = "Count: " + ", ".join(map(str, range(1, 20)))


def prove(model: Model, backend: Backend, pause: Callable[[], None]) -> None:
    """A GPU has other code for many tokens at once than for one, so both are tried."""
    *tokens, expected = [model.bos] * model.adds_bos + model.vocabulary.plain(TEXT)
    for batch, at_once in (("large", len(tokens)), ("small", 1)):
        with contextlib.suppress(ModelError):  # its values are not numbers
            if finish(_next_token(model, backend, tokens, at_once), backend, lambda _: pause()) == expected:
                continue
        raise DeviceError(f"the GPU computes a wrong answer in a {batch} batch; use --device cpu")


def _next_token(model: Model, backend: Backend, tokens: list[int], at_once: int) -> Work[int]:
    prompt = Prompt([tokens[:at_once]])
    with contextlib.closing(backend.sequence()) as sequence:
        yield Start(sequence, prompt, len(tokens) - at_once)
        logits, _ = yield from sequence.prefill(prompt)
        for token in tokens[at_once:]:
            (logits,) = yield Step(sequence, [token], 1)
        return logits.top_k(b"\xff" * -(-len(model.vocabulary.pieces) // 32) * 4).tokens[0]
