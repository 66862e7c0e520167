"""Averages adapters: `python -m training.average FILE FILE ...`."""

from pathlib import Path

import click
import numpy as np
import safetensors.numpy

from needle.model.catalogue import ADAPTER


@click.command()
@click.argument("files", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), default=ADAPTER, show_default="needle's adapter")
def main(files: tuple[Path, ...], output: Path) -> None:
    """The runs must continue one another. The mean of their factors then stands for that of their changes."""
    adapters = [safetensors.numpy.load_file(path) for path in files]
    means = {
        name: np.asarray(np.mean([each[name] for each in adapters], axis=0, dtype=np.float32), np.float16)
        for name in adapters[0]
    }
    safetensors.numpy.save_file(means, output)
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
