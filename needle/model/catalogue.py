"""The models that needle builds for itself, and where each is cached."""

import functools
import hashlib
from dataclasses import dataclass
from pathlib import Path

BASE = "ibm-granite/granite-4.0-350m"
REVISION = "bd8a1497065c0d6ba1ef19af6b0d2b14bacf71c2"
ADAPTER = Path(__file__).with_name("adapter.safetensors")
EMBEDDER_ADAPTER = Path(__file__).with_name("embedder.safetensors")
IMPORTANCE = Path(__file__).with_name("importance.safetensors")
BALANCE_STRENGTH, BALANCE_FLOOR = 0.4, 0.05  # the power of a column's importance, and the least that counts

# A tuned GGUF records the version of the notation that it was trained on under this key.
NOTATION_KEY = "needle.notation"
NOTATION_VERSION = "2"
KNOWN_NOTATIONS = ("1", NOTATION_VERSION)  # 1 writes each tool's name in full

# Granite's activations reach 150,000, and a GPU multiplies large batches in half precision, which ends at
# 65,504. They are made this many times smaller.
HEADROOM = 8


@dataclass(frozen=True)
class Recipe:
    name: str
    adapter: Path | None
    quantisation: str = "Q8_0"
    importance: Path | None = None
    embedding: str = "Q8_0"  # its quantisation

    def path(self, cache_dir: Path) -> Path:
        digest = hashlib.sha256(f"{BASE} {REVISION} {self.quantisation} {self.embedding} {HEADROOM}".encode())
        if self.adapter:
            digest.update(NOTATION_VERSION.encode() + self.adapter.read_bytes())
        if self.importance:
            digest.update(f"{BALANCE_STRENGTH} {BALANCE_FLOOR}".encode() + self.importance.read_bytes())
        return cache_dir / "models" / f"{self.name}-{digest.hexdigest()[:16]}.gguf"


@dataclass(frozen=True)
class EmbedderRecipe:
    name: str = "all-MiniLM-L6-v2"
    repository: str = "sentence-transformers/all-MiniLM-L6-v2"
    revision: str = "1110a243fdf4706b3f48f1d95db1a4f5529b4d41"
    adapter: Path | None = EMBEDDER_ADAPTER

    @functools.cached_property
    def digest(self) -> str:
        """It changes whenever the vectors would."""
        adapter = self.adapter.read_bytes() if self.adapter else b""
        return hashlib.sha256(self.revision.encode() + adapter).hexdigest()[:16]

    def path(self, cache_dir: Path) -> Path:
        return cache_dir / "models" / f"{self.name}-{self.digest}.embedder"


EMBEDDER = EmbedderRecipe()
RECIPES = {
    "stock": Recipe("granite-4.0-350m", None),
    "tuned": Recipe("needle-350m", ADAPTER, "Q5_0", IMPORTANCE, "Q6_K"),
}
