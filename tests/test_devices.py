"""What is chosen for hardware that the tests' machine need not have."""

import contextlib
import ctypes
import subprocess

import numpy as np
import pytest
from numpy.ctypeslib import as_array

from benchmarks.launch import ROOT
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


@pytest.mark.parametrize(
    ("has_headroom", "batches"),
    [
        (True, {"cpu": 64, "vulkan": 512, "cuda": 512, "metal": 512}),
        (False, {"cpu": 64, "vulkan": 4, "cuda": 8, "metal": 8}),
    ],
)
def test_granites_batches_stay_in_floats_on_a_gpu_unless_it_has_headroom(stock_model, has_headroom, batches):
    with contextlib.closing(Model(stock_model)) as model:
        if not has_headroom:
            model.metadata = {"general.architecture": "granite"}.get
        for device, tokens in batches.items():
            model.device, model.on_gpu = device, device != "cpu"
            with contextlib.closing(Context(model, 1024, 1)) as context:
                assert library.lib.llama_n_ubatch(context._handle) == tokens


@pytest.mark.parametrize(("weights", "length"), [("tuned_model", 1536), ("stock_model", 256)])
def test_every_activation_fits_half_precision_twice_over(request, monkeypatch, weights, length):
    peaks, lib = {}, library.lib

    @lib.ggml_backend_sched_eval_callback
    def watch(address, is_asking, _):
        tensor = ctypes.c_void_p(address)
        operation = library.call("ggml_op_desc", ctypes.c_char_p, tensor).decode()
        if is_asking:
            return operation in ("MUL_MAT", "MUL", "SWIGLU", "ROPE")  # products, and what goes into them
        values = library.call("ggml_get_data", ctypes.POINTER(ctypes.c_float), tensor)
        count = library.call("ggml_nelements", ctypes.c_int64, tensor)
        peaks[operation] = np.abs(as_array(values, (count,))).max(initial=peaks.get(operation, 0))
        return True

    parameters = lib.llama_context_default_params()
    parameters.cb_eval = watch
    monkeypatch.setattr(lib, "llama_context_default_params", lambda: parameters)
    with (
        contextlib.closing(Model(request.getfixturevalue(weights))) as model,
        contextlib.closing(Context(model, length, config.usable_cores())) as context,
    ):
        text = "<|start_of_role|>system<|end_of_role|>" + (ROOT / "docs/api.md").read_text(encoding="utf-8")
        tokens = model.vocabulary.marked(text)
        for start in range(0, length, 64):
            context.run([(0, start, tokens[start : start + 64], 1)])
    assert len(peaks) == 4 and all(peak < np.finfo(np.float16).max / 2 for peak in peaks.values()), peaks
