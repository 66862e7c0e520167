"""Gathers the licences of everything that goes into an executable."""

import importlib.metadata
import json
import re
from collections.abc import Iterator
from pathlib import Path

from build.downloads import llama_source
from build.freeze import site_packages
from build.toolchain import ROOT, WORK
from needle.model.catalogue import BASE, EMBEDDER

LINKED_IN = ("python", "zstd-static", "libstdcxx")  # conda-forge's packages that leave no file of their own
TRAINED_ON = {
    "HWU64, github.com/xliuhw/NLU-Evaluation-Data, by Liu, Eshghi, Swietojanski and Rieser": "CC BY 4.0",
    "SNIPS, github.com/sonos/nlu-benchmark, by Coucke and others": "CC0",
    "CLINC150, github.com/clinc/oos-eval, by Larson and others": "CC BY 3.0",
    "Home Assistant's intent tests, github.com/OHF-Voice/intents, by its contributors": "CC BY 4.0",
    "Seal-Tools, github.com/fairyshine/Seal-Tools, by Wu and others": "Apache-2.0",
}
LICENCE_FILE = re.compile(r"(?i)(^|/)(licen[cs]e|copying|notice)[^/]*$|/licenses/")


def write(folder: Path, backend: str, target: Path) -> None:
    package, apache = llama_source(WORK), [ROOT / "LICENSE"]
    parts = [
        ("needle", "Apache-2.0", apache),
        (f"{BASE}, by IBM, changed by needle's tuning", "Apache-2.0", apache),
        *((f"{name}, on which the model was tuned", licence, []) for name, licence in TRAINED_ON.items()),
        (EMBEDDER.repository, "Apache-2.0", apache),
        ("llama.cpp and ggml", "MIT", [package / "vendor/llama.cpp/LICENSE"]),
        ("llama-cpp-python", "MIT", [package / "LICENSE.md"]),
        *_python_packages(),
        *_conda_packages(folder, {"toolchain", backend}),
    ]
    sections = [
        "\n\n".join(
            [f"{'=' * 78}\n{name} ({licence})", *(file.read_text("utf-8", "replace") for file in files)]
        )
        for name, licence, files in parts
    ]
    target.write_text("\n".join(sections), encoding="utf-8")


def _python_packages() -> Iterator[tuple[str, str, list[Path]]]:
    for package in sorted(
        importlib.metadata.distributions(path=[str(site_packages())]), key=lambda p: p.name
    ):
        facts = package.metadata
        licence = (facts["License-Expression"] or facts["License"] or "see below").splitlines()[0][:80]
        files = [Path(str(file.locate())) for file in package.files or () if LICENCE_FILE.search(str(file))]
        if package.name != "needle-server":
            yield (
                f"{package.name} {package.version}",
                licence,
                [f for f in files if f.suffix not in (".py", ".pyc")],
            )


def _conda_packages(folder: Path, environments: set[str]) -> Iterator[tuple[str, str, list[Path]]]:
    shipped = {path.name for path in folder.rglob("lib*") if not path.is_dir()}
    records = [record for name in sorted(environments) for record in (WORK / name).glob("conda-meta/*.json")]
    packages = {package["name"]: package for package in (json.loads(r.read_bytes()) for r in sorted(records))}
    for name, package in sorted(packages.items()):
        if name in LINKED_IN or shipped & {Path(file).name for file in package["files"]}:
            files = sorted(Path(package["extracted_package_dir"], "info/licenses").rglob("*"))
            yield (
                f"{name} {package['version']}",
                package["license"],
                [file for file in files if file.is_file()],
            )
