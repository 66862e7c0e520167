"""What a build checks and chooses, without making one."""

import runpy
import struct
import subprocess
import sys
from unittest import mock

import click
import pytest

from benchmarks.launch import ROOT
from build import dependencies, macho, native

LOAD, LOAD_WEAKLY = 0xC, 0x80000018


def dylib(*names, kind=LOAD):
    commands = [struct.pack("<III12x104s", kind, 128, 24, name.encode()) for name in names]
    return macho.THIN + struct.pack("<12xI12x", len(commands)) + b"".join(commands)


def link(path, *libraries):
    """A real shared library, which needs those."""
    command = ["cc", "-shared", f"-Wl,-soname,{path.name},--no-as-needed", *libraries, "-xc", "-", "-o", path]
    subprocess.run(command, input=b"int unused;", check=True)
    return path


@pytest.mark.skipif(sys.platform != "linux", reason="links ELF libraries")
def test_an_elf_library_needs_the_bundle_the_system_or_its_own_driver(tmp_path):
    (bundle := tmp_path / "bundle").mkdir()
    helper, driver = link(bundle / "libhelper.so.1", "-lm"), link(tmp_path / "libcuda.so.1")
    link(bundle / "libggml-cuda.so", helper, driver)
    dependencies.check(bundle)
    link(bundle / "libllama.so", driver)
    helper.unlink()
    assert dependencies.missing(bundle) == [
        ("libggml-cuda.so", "libhelper.so.1"),
        ("libllama.so", "libcuda.so.1"),
    ]


def test_a_mach_o_library_needs_the_bundle_or_the_system(tmp_path):
    (tmp_path / "libgfortran.dylib").write_bytes(
        dylib("@rpath/libgcc_s.1.1.dylib", "/usr/lib/libSystem.B.dylib")
    )
    (tmp_path / "optional.so").write_bytes(dylib("@rpath/libabsent.dylib", kind=LOAD_WEAKLY))
    (tmp_path / "libgcc_s.1.1.dylib").symlink_to("target")
    with pytest.raises(click.ClickException, match=r"libgfortran\.dylib needs @rpath/libgcc_s\.1\.1\.dylib$"):
        dependencies.check(tmp_path)
    (tmp_path / "target").write_bytes(dylib())
    dependencies.check(tmp_path)


def test_a_path_on_the_builders_mac_is_missing_in_any_slice(tmp_path):
    first, second = dylib(), dylib("/opt/homebrew/lib/libz.1.dylib")
    table = struct.pack(">I8xII4x8xII4x", 2, 48, len(first), 48 + len(first), len(second))
    (tmp_path / "both.so").write_bytes(macho.UNIVERSAL + table + first + second)
    (tmp_path / "libz.1.dylib").write_bytes(dylib())
    assert dependencies.missing(tmp_path) == [("both.so", "/opt/homebrew/lib/libz.1.dylib")]


def test_the_spec_leaves_out_only_what_linux_has():
    left_out = ["libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"]
    kept = ["numpy/.dylibs/libgcc_s.1.1.dylib", "libz.1.dylib", "libzstd.so.1"]
    pyinstaller = {name: mock.Mock() for name in ("Analysis", "PYZ", "EXE", "COLLECT")}
    pyinstaller["Analysis"].return_value.binaries = [(name, "", "BINARY") for name in left_out + kept]
    with mock.patch.dict(sys.modules, {"PyInstaller.utils.hooks": mock.MagicMock()}):
        runpy.run_path(str(ROOT / "build/needle.spec"), pyinstaller | {"SPECPATH": ""})
    assert [name for name, *_ in pyinstaller["COLLECT"].call_args.args[1]] == kept
    assert dependencies.LINUX_LIBRARIES.issuperset(left_out)


@pytest.mark.parametrize(("arch", "newer"), [("x86_64", [100, 103]), ("arm64", [100, 103, 121])])
def test_each_nvidia_gpu_runs_the_code_that_llama_cpp_takes_it_to_run(arch, newer):
    listed = [entry.partition("-") for entry in native.CUDA_ARCHITECTURES[arch]]
    real, ptx = (
        {int(number.rstrip("a")) for number, _, kind in listed if kind == wanted}
        for wanted in ("real", "virtual")
    )
    assert real >= {75, 80, 86, 89, 90, 120}  # these may have a driver that cannot compile our PTX
    for gpu in set(newer) - real:
        assert max(number for number in real | ptx if number <= gpu) == max(n for n in ptx if n <= gpu)
