"""The base model: where it comes from, and its weights as arrays."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gguf
import huggingface_hub
import numpy as np
import numpy.typing as npt
import safetensors

from needle.errors import ModelError
from needle.model.catalogue import BASE, REVISION

FILES = ("config.json", "tokenizer.json", "chat_template.jinja", "model.safetensors")
Array = npt.NDArray[np.float32]


def fetch() -> Path:
    """The folder with the base model's files."""
    try:
        return download(BASE, REVISION, FILES)
    except ModelError as error:
        raise ModelError(f"{error}; connect once, or give --model a GGUF") from error


def download(repository: str, revision: str, names: tuple[str, ...]) -> Path:
    """The Hub's client locks, resumes and caches."""
    try:
        paths = [huggingface_hub.hf_hub_download(repository, name, revision=revision) for name in names]
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise ModelError(f"cannot download {repository} ({cause})") from error
    return Path(paths[0]).parent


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
