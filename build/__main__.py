"""The build from start to end."""

import hashlib
import json
import shutil
from pathlib import Path

import click

from build import dependencies, freeze, glibc, native, notices, onefile
from build.toolchain import ARCH, IS_MAC, ROOT, WORK
from needle.config import default_cache_dir
from needle.model.cache import ensure
from needle.model.catalogue import EMBEDDER, RECIPES

DIST = ROOT / "dist"


@click.command("scripts/build")
@click.argument("backend", type=click.Choice(["cpu", "cuda", "vulkan", "metal"]))
@click.option("--slim", is_flag=True, help="Leave the models out.")
@click.option(
    "--folder", "as_folder", is_flag=True, help="Make a folder that can be signed, and not one file."
)
@click.option(
    "--cuda-architectures",
    default=";".join(native.CUDA_ARCHITECTURES[ARCH]),
    show_default=True,
    help="As CMAKE_CUDA_ARCHITECTURES.",
)
def main(backend: str, slim: bool, as_folder: bool, cuda_architectures: str) -> None:
    """Freezes needle into dist/, with checksums and third-party notices."""
    if backend != "cpu" and (backend == "metal") != IS_MAC:
        raise click.ClickException(f"{backend} can be built only on {'Linux' if IS_MAC else 'macOS'}")
    name = f"needle-{'macos' if IS_MAC else 'linux'}-{ARCH}-{backend}{'-slim' * slim}{'-folder' * as_folder}"
    folder, target = WORK / "folder", DIST / name
    freeze.freeze(native.libraries(backend, cuda_architectures), folder)
    dependencies.check(folder)
    cache = default_cache_dir()
    models = {} if slim else {"tuned": ensure(RECIPES["tuned"], cache), "embedder": ensure(EMBEDDER, cache)}
    inside = folder / "_internal"
    (inside / "models").mkdir()
    (inside / "models/offsets.json").write_text(json.dumps(onefile.offsets({} if as_folder else models)))
    if not slim:  # these only build the model; the embedder's adapter also names its vectors
        for weights in ("adapter", "importance"):
            (inside / f"needle/model/{weights}.safetensors").unlink()
    DIST.mkdir(exist_ok=True)
    notices.write(folder, backend, DIST / f"{name}.NOTICES.txt")
    if IS_MAC:
        freeze.sign(*(inside / "llama_cpp/lib").iterdir())
    else:
        click.echo(f"It needs glibc {'.'.join(map(str, glibc.needed(folder)))}.")
    if as_folder:
        for model, path in models.items():
            shutil.copyfile(path, inside / f"models/{model}.gguf")
        shutil.rmtree(target, ignore_errors=True)
        shutil.move(folder, target)
    else:
        onefile.link(folder, models, target)
        if IS_MAC:
            freeze.sign(target)
    files = [
        path for path in [target, *sorted(target.rglob("*"))] if path.is_file() and not path.is_symlink()
    ]
    (DIST / f"{name}.sha256").write_text("".join(map(_checksum, [*files, DIST / f"{name}.NOTICES.txt"])))
    click.echo(f"Wrote dist/{name}, {sum(path.stat().st_size for path in files) / 2**20:,.1f} MiB.")


def _checksum(path: Path) -> str:
    with path.open("rb") as content:
        return f"{hashlib.file_digest(content, 'sha256').hexdigest()}  {path.relative_to(DIST)}\n"


if __name__ == "__main__":
    main()
