"""What is chosen for hardware that the tests' machine need not have."""

import contextlib
import ctypes
import subprocess

import pytest

from needle import children, config
from needle.backends.llamacpp import library
from needle.backends.llamacpp.context import Context
from needle.backends.llamacpp.model import Model
from needle.errors import DeviceError

SYSCTL = """
#include <string.h>
int sysctlbyname(const char *name, int *value, size_t *size, void *new, size_t new_size) {
    if (!CORES || strcmp(name, "hw.perflevel0.physicalcpu") || *size != 4 || new || new_size) return -1;
    *value = CORES;
    return 0;
}
"""


@pytest.mark.parametrize("cores", [6, None])
def test_a_mac_is_asked_for_its_performance_cores(tmp_path, cores):
    command = ["cc", "-shared", "-fPIC", f"-DCORES={cores or 0}", "-xc", "-", "-o", tmp_path / "libc.so"]
    subprocess.run(command, input=SYSCTL, text=True, check=True)
    assert config.performance_cores(ctypes.CDLL(str(tmp_path / "libc.so"))) == cores


def test_the_cpu_device_hides_every_gpu(monkeypatch):
    hiding = {"CUDA_VISIBLE_DEVICES": "", "GGML_VK_VISIBLE_DEVICES": "", "GGML_METAL_DEVICES": "0"}
    for name in hiding:
        monkeypatch.setenv(name, "1")
    assert children.environment("cpu").items() >= hiding.items()
    assert {children.environment("auto")[name] for name in hiding} == {"1"}


def test_a_device_is_used_only_if_it_can_multiply(monkeypatch):
    monkeypatch.setattr(library, "GPU_DEVICE_TYPES", (0,))  # the CPU stands in for a GPU
    monkeypatch.setitem(library.BACKENDS, "CPU", "metal")
    name, handle = library.find_device("auto")
    assert (name, library.can_multiply(handle)) == ("metal", True)
    monkeypatch.setattr(library, "can_multiply", lambda _: False)
    assert library.find_device("auto") == ("cpu", None)
    with pytest.raises(DeviceError, match="no metal device"):
        library.find_device("metal")


def test_granites_batches_stay_in_floats_on_a_gpu(stock_model):
    with contextlib.closing(Model(stock_model)) as model:
        for device, tokens in {"cpu": 64, "vulkan": 4, "cuda": 8, "metal": 8}.items():
            model.device, model.on_gpu = device, device != "cpu"
            with contextlib.closing(Context(model, 256, 1)) as context:
                assert library.lib.llama_n_ubatch(context._handle) == tokens
