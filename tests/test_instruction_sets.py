"""Each instruction set against the scalar reference, to the last bit, and the check for the processor."""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

from build import kernel, macho
from needle.backends.kernel.binding import TYPES
from tests.support import INSTRUCTION_SETS, MAC_CC
from tests.synthetic import HIDDEN, LAYERS, VOCABULARY, WIDTH, write_weights

TRANSCRIPT = Path(__file__).with_name("transcript.c")
TOKENS = 40
SIZES = (LAYERS, WIDTH, HIDDEN, VOCABULARY)
SCALES = (1e-5, 1e4, 0.1, 12, 0.263, 3)  # whose products must round
CC, ARM_CC = os.environ.get("CC", "cc"), "aarch64-linux-gnu-gcc -static"
SCALAR = [*kernel.FLAGS.split(), "-O1", "-DSCALAR_REFERENCE"]  # -O3 takes long over its small loops
NAMING = """
#include "kernel.c"
#include <stdio.h>
BASELINE int main(void) { fputs(kernel_instruction_set() ?: "none", stdout); }
"""


def can_build_for_arm():
    if not shutil.which(compiler := ARM_CC.split()[0]):
        return False
    # The compiler only recommends its C library. It gives a whole path for a file that it has.
    return os.path.isabs(subprocess.check_output([compiler, "-print-file-name=libc.a"], text=True))


needs_emulated_arm = pytest.mark.skipif(
    not (shutil.which("qemu-aarch64") and can_build_for_arm()),
    reason="needs qemu-user, gcc-aarch64-linux-gnu and libc6-dev-arm64-cross",
)
needs_emulated_x86 = pytest.mark.skipif(
    not (shutil.which("qemu-x86_64") and "avx2" in INSTRUCTION_SETS), reason="needs qemu-user on x86-64"
)


def build(folder, compiler, flags, source=TRANSCRIPT):
    program = folder / "program"
    flags = [*flags, f"-I{kernel.SOURCE.parent}"]
    subprocess.run([*shlex.split(compiler), *flags, source, "-lm", "-o", program], check=True)
    return program


def build_naming(folder, compiler, flags):
    """A program that prints the instruction set, if the processor has it."""
    (folder / "naming.c").write_text(NAMING)
    return build(folder, compiler, flags, folder / "naming.c")


def output_of(*command):
    return subprocess.run([*map(str, command)], stdout=subprocess.PIPE, check=True, timeout=120).stdout


@pytest.fixture(scope="module", params=TYPES, ids=str)
def transcribe(request, tmp_path_factory):
    weights = tmp_path_factory.mktemp("model") / "weights"
    shape = (*SIZES, *request.param, *SCALES, *write_weights(weights, *request.param))
    return lambda *command, threads, batch: np.frombuffer(
        output_of(*command, weights, threads, TOKENS, batch, *shape), np.uint32
    )


@pytest.fixture(scope="module")
def reference(transcribe, tmp_path_factory):
    words = transcribe(build(tmp_path_factory.mktemp("scalar"), CC, SCALAR), threads=1, batch=4)
    assert len(np.unique(words)) > TOKENS * VOCABULARY
    return words


@pytest.mark.parametrize("name", INSTRUCTION_SETS)
def test_the_native_build_matches_the_reference(name, tmp_path, transcribe, reference):
    program = build(tmp_path, CC, kernel.flags(name))
    for threads, batch in (1, 1), (3, 16):
        np.testing.assert_array_equal(transcribe(program, threads=threads, batch=batch), reference)


@needs_emulated_arm
def test_emulated_neon_matches_the_reference(tmp_path, transcribe, reference):
    command = "qemu-aarch64", "-cpu", "cortex-a76", build(tmp_path, ARM_CC, kernel.flags("neon"))
    for threads, batch in (1, 1), (3, 16):
        np.testing.assert_array_equal(transcribe(*command, threads=threads, batch=batch), reference)


def test_the_reference_is_never_served(tmp_path):
    assert output_of(build_naming(tmp_path, CC, SCALAR)) == b"none"


@needs_emulated_arm
def test_arm_needs_dot_products(tmp_path):
    program = build_naming(tmp_path, ARM_CC, kernel.flags("neon"))
    expected = {"cortex-a76": b"neon", "cortex-a72": b"none"}  # Raspberry Pi 5 and 4
    assert {cpu: output_of("qemu-aarch64", "-cpu", cpu, program) for cpu in expected} == expected


@needs_emulated_x86
def test_x86_needs_every_extension(tmp_path):
    program = build_naming(tmp_path, CC, kernel.flags("avx2"))
    assert output_of(program) == b"avx2"
    for cpu in "Nehalem", "max,-avx2", "max,-fma", "max,-f16c", "max,-xsave":
        assert (cpu, output_of("qemu-x86_64", "-cpu", cpu, program)) == (cpu, b"none")


@needs_emulated_x86
@pytest.mark.parametrize("name", ["avx-vnni", "avx512-vnni"])
def test_x86_without_vnni_refuses_it(name, tmp_path):
    program = build_naming(tmp_path, CC, kernel.flags(name))
    for cpu in "Nehalem", "Haswell":
        assert (cpu, output_of("qemu-x86_64", "-cpu", cpu, program)) == (cpu, b"none")


def test_the_kernel_builds_for_macos(tmp_path):
    flags = [*kernel.FLAGS.split(), "-mcpu=apple_m1", "-Werror", "-shared"]  # Zig does not take -march
    subprocess.run([*MAC_CC, *flags, kernel.SOURCE, "-o", tmp_path / "kernel"], check=True)
    assert list(macho.needed((tmp_path / "kernel").read_bytes())) == ["/usr/lib/libSystem.B.dylib"]
