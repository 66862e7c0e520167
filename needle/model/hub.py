"""Downloads into the Hugging Face cache.

The Hub's client starts each run from nothing, and does not check what it gets. So we put each file in its
place in the cache, with the client's own transfer, and the client then finds it there.
"""

import hashlib
from pathlib import Path

import huggingface_hub
from huggingface_hub.file_download import http_get
from huggingface_hub.utils import WeakFileLock, build_hf_headers  # type: ignore[attr-defined]

from needle.errors import ModelError
from needle.model import sweep


def download(repository: str, revision: str, checksums: dict[str, str]) -> Path:
    """The folder with the files of those names."""
    try:
        paths = [_file(repository, revision, name, checksum) for name, checksum in checksums.items()]
    except Exception as error:  # the client raises its own errors, its HTTP library's and the system's
        cause = str(error).splitlines()[0] if str(error) else type(error).__name__
        raise ModelError(f"cannot download {repository} ({cause})") from error
    return paths[0].parent


def _file(repository: str, revision: str, name: str, checksum: str) -> Path:
    if isinstance(cached := huggingface_hub.try_to_load_from_cache(repository, name, revision=revision), str):
        if _matches(Path(cached), checksum):
            return Path(cached)
        Path(cached).unlink(missing_ok=True)
    url = huggingface_hub.hf_hub_url(repository, name, revision=revision)
    facts = huggingface_hub.get_hf_file_metadata(url, retry_on_errors=True)
    if not facts.etag or facts.size is None:
        raise OSError(f"what answered for {name} is not the Hub")
    blob = sweep.blobs(repository) / Path(facts.etag).name
    for folder in (blob.parent, sweep.blob_lock(blob).parent):
        folder.mkdir(parents=True, exist_ok=True)
    with WeakFileLock(sweep.blob_lock(blob)):
        if not (blob.exists() and _matches(blob, checksum)):
            _transfer(url, name, facts.size, checksum, blob)
    return Path(huggingface_hub.hf_hub_download(repository, name, revision=revision))


def _transfer(url: str, name: str, size: int, checksum: str, blob: Path) -> None:
    partial = blob.with_name(f"{blob.name}.incomplete")
    headers = build_hf_headers() | {"Accept-Encoding": "identity"}  # so that a range is of the file's bytes
    with partial.open("ab") as file:
        if (start := file.tell()) < size:
            http_get(
                url, file, resume_size=start, headers=headers, expected_size=size, displayed_filename=name
            )
    if _matches(partial, checksum):
        partial.replace(blob)
        return
    partial.unlink()
    if not start:
        raise OSError(f"{name} arrived damaged")
    _transfer(url, name, size, checksum, blob)  # the fault may lie in the part that we had


def _matches(path: Path, checksum: str) -> bool:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == checksum
