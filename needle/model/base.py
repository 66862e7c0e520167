"""The base model: where it comes from, and its weights as arrays."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import numpy as np
import numpy.typing as npt
import safetensors

from needle.errors import ModelError
from needle.model import hub
from needle.model.catalogue import BASE, REVISION

FILES = {  # with the SHA-256 of each at the pinned revision
    "config.json": "089690e22b9eafadcdd385afa5b6f3ea2446674ff5398c71df23be059d7c795d",
    "tokenizer.json": "e2bad66439538cb4d5a7580680932432ed9ece9d3b8577e675512bdf11599253",
    "chat_template.jinja": "9524df67b77a7b25a2dfee898f75b316a157eb9d855b51e32aeac79d7c8a83ce",
    "model.safetensors": "21bc1ccaf0eb6a8a503addd93cb7422df71129de0a641a5525e4a665813b6dfc",
}
Array = npt.NDArray[np.float32]


def fetch() -> Path:
    """The folder with the base model's files."""
    try:
        return hub.download(BASE, REVISION, FILES)
    except ModelError as error:
        raise ModelError(f"{error}; connect once, or give --model a GGUF") from error


def write(writer: gguf.GGUFWriter) -> None:
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def weights(folder: Path) -> Iterator[tuple[str, Array]]:
    content = (folder / "model.safetensors").read_bytes()
    for name, tensor in sorted(safetensors.deserialize(content)):  # type: ignore[no-untyped-call]
        assert tensor["dtype"] == "BF16"  # the upper half of a float32, a type that numpy lacks
        halves = np.frombuffer(tensor["data"], np.uint16).reshape(tensor["shape"])
        yield name, (halves.astype(np.uint32) << 16).view(np.float32)


def merge(name: str, weight: Array, adapter: dict[str, Any]) -> None:
    """Adds the adapter's update to the weight of that name, in place."""
    if f"{name}.down" in adapter:
        weight += adapter[f"{name}.up"].astype(np.float32) @ adapter[f"{name}.down"].astype(np.float32)
