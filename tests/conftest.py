import json
import os
import shutil

import hypothesis
import pytest

pytest.register_assert_rewrite("tests.support")

from benchmarks.launch import EXECUTABLE, ROOT, Server  # noqa: E402
from needle import config  # noqa: E402
from needle.model.cache import ensure  # noqa: E402
from needle.model.catalogue import RECIPES  # noqa: E402
from tests.support import ASSISTANT, run  # noqa: E402

hypothesis.settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(hypothesis.HealthCheck),
)
hypothesis.settings.load_profile("seeded")


@pytest.fixture(scope="session")
def tuned_model():
    return ensure(RECIPES["tuned"], config.default_cache_dir())


@pytest.fixture(scope="session")
def stock_model():
    return ensure(RECIPES["stock"], config.default_cache_dir())


@pytest.fixture(scope="session")
def vocabulary(stock_model):
    from needle.backends.llamacpp.model import Model

    return Model(stock_model).vocabulary


@pytest.fixture(scope="session")
def shared_server():
    with Server("--tools", ASSISTANT, "--timeout", 300) as server:
        yield server.ready()


@pytest.fixture
def server(shared_server):
    """The default server, with no exchange left over from another test."""
    shared_server.send("/reset", b"")
    return shared_server


@pytest.fixture(scope="session")
def stock_server(stock_model):
    with Server("--tools", ASSISTANT, "--model", stock_model, "--timeout", 300) as server:
        yield server.ready()


class Faults:
    def __init__(self, folder):
        self._file = folder / "fault.json"
        hook = ROOT / "tests/faults/sitecustomize.py"
        self.env = os.environ | {
            "PYTHONPATH": f"{hook.parent}{os.pathsep}{ROOT}",  # this checkout, whichever one is installed
            "FAULT_FILE": str(self._file),
        }
        if EXECUTABLE:  # it ignores PYTHONPATH, so the hook goes into a private copy of its folder
            self.env["NEEDLE_CACHE_DIR"] = str(folder)
            run("--version", env=self.env)
            shutil.copy(hook, next(folder.glob("runtime/*/_internal")))

    def arm(self, stage, fault, times=1, pause=False):
        self._file.write_text(json.dumps({"stage": stage, "fault": fault, "times": times, "pause": pause}))


@pytest.fixture(scope="module")
def faults(tmp_path_factory, tuned_model):
    return Faults(tmp_path_factory.mktemp("faults"))
