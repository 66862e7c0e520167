"""Injects a fault into a real worker or server. Tests put this file where Python finds it.

The file that FAULT_FILE names holds {"stage", "fault", "times", "pause"}, and is read when a stage is
reached. With "pause" the process stops before the fault, so that a test can see it alive and then resume it.
"""

import ctypes
import dataclasses
import json
import os
import signal
import sys
import time
from pathlib import Path


def spin():
    while True:
        pass


def write_to_pipe(data):
    os.write(int(sys.orig_argv[-1]), data)
    time.sleep(600)


def throw():
    raise RuntimeError("injected")


def pose_as_gpu(is_wrong):
    """The CPU is taken for a GPU, which loses its tokens in the batches whose size `is_wrong`."""
    from needle.backends.llamacpp import backend, library

    def run(self, steps):
        size = sum(len(step.tokens) for step in steps)
        lost = [dataclasses.replace(step, tokens=[0] * len(step.tokens)) for step in steps]
        return real_run(self, lost if is_wrong(size) else steps)

    real_run, backend.LlamaBackend.run = backend.LlamaBackend.run, run
    library.GPU_DEVICE_TYPES, library.BACKENDS["CPU"] = (0,), "vulkan"


FAULTS = {
    "sound GPU": lambda: pose_as_gpu(lambda size: False),
    "wrong in large batches": lambda: pose_as_gpu(lambda size: size > 8),
    "wrong in small batches": lambda: pose_as_gpu(lambda size: size == 1),
    "spin": spin,
    "hold the interpreter": lambda: ctypes.PyDLL(None).sleep(600),
    "stop": lambda: os.kill(os.getpid(), signal.SIGSTOP),
    "kill": lambda: os.kill(os.getpid(), signal.SIGKILL),
    "abort": os.abort,
    "throw": throw,
    "rubbish": lambda: write_to_pipe(b"\x00\xff not a message\n"),
    "wrong message": lambda: write_to_pipe(b'{"kind": "outcome", "id": 99999, "outcome": {}}\n'),
    "chatter": lambda: os.write(1, b"noise\nneedle serving on nothing\n" * 20_000),
    "note": lambda: print("teardown reached", flush=True),
}


def strike(stage):
    path = Path(os.environ["FAULT_FILE"])
    plan = json.loads(path.read_text()) if path.exists() else {}
    if plan.get("stage") == stage and plan["times"]:
        path.write_text(json.dumps(plan | {"times": plan["times"] - 1}))
        if plan["pause"]:
            FAULTS["stop"]()
        FAULTS[plan["fault"]]()


def before(owner, name, stage):
    original = getattr(owner, name)

    def wrapper(*arguments, **options):
        strike(stage)
        return original(*arguments, **options)

    setattr(owner, name, wrapper)


if "--internal-worker" in sys.orig_argv:
    from needle.backends.llamacpp import library, model
    from needle.decoding import decoder

    before(library, "find_device", "device")
    before(model.Model, "__init__", "load")
    before(decoder.Decoder, "decode", "prefill")
    before(decoder.Decoder, "_evaluate", "decode")
    before(model.Model, "close", "shutdown")
elif "--serve" in sys.orig_argv:
    from needle.server import service

    before(service.Service, "reset", "server")
