"""A server that lives as long as its client."""

import collections
import json
import os
import re
import subprocess
import sys
import tempfile
import threading
from collections.abc import Sequence
from pathlib import Path
from typing import Any

READY = re.compile(r"needle serving on (http://\S+) ")


class Sidecar:
    def __init__(
        self, tools: list[Any], executable: str | Path | None, flags: Sequence[str], key: str | None
    ) -> None:
        """Returns when the server is ready, or with no `url` if it has ended instead."""
        program = [str(executable)] if executable else [sys.executable, "-P", "-m", "needle"]
        self.url: str | None = None
        self.last_lines: collections.deque[str] = collections.deque(maxlen=5)
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "tools.json")
            path.write_text(json.dumps(tools), encoding="utf-8")
            ours = ["--serve", "--port", "0", "--parent-pid", str(os.getpid())]
            ours += ["--tools", str(path)] if tools else []
            self.process = subprocess.Popen(
                [*program, *ours, *flags],
                env=os.environ | {"NEEDLE_SERVER_KEY": key or ""},
                stdin=subprocess.DEVNULL,
                stderr=subprocess.PIPE,
                encoding="utf-8",
                errors="replace",
            )
            self._settled = threading.Event()
            self._reader = threading.Thread(target=self._read, daemon=True)
            self._reader.start()
            try:
                self._settled.wait()
            except BaseException:
                self.stop()
                raise

    def _read(self) -> None:
        assert self.process.stderr
        with self.process.stderr as lines:
            for line in lines:
                self.last_lines.append(line)
                if ready := READY.match(line):
                    self.url = ready[1]
                    self._settled.set()
        self._settled.set()

    def stop(self) -> None:
        self.process.terminate()
        self.process.wait()  # it ends within five seconds, whatever its worker does
        self._reader.join()
