"""Spawn, wait, call, stop: `python sidecar.py ./needle tools.json "what is the weather in Lagos"`."""

import json
import os
import re
import subprocess
import sys
import threading
import urllib.request

executable, tools, text = sys.argv[1:]
flags = ["--serve", "--tools", tools, "--port", "0", "--parent-pid", str(os.getpid())]
needle = subprocess.Popen([executable, *flags], stderr=subprocess.PIPE, encoding="utf-8")
assert needle.stderr
try:
    for line in needle.stderr:
        if ready := re.match(r"needle serving on (\S+) ", line):
            break
        sys.stderr.write(line)
    else:
        sys.exit(f"needle ended with code {needle.wait()}")
    threading.Thread(target=sys.stderr.writelines, args=[needle.stderr]).start()  # its log

    with urllib.request.urlopen(f"{ready[1]}/complete", json.dumps({"input": text}).encode()) as response:
        print(json.dumps(json.load(response)["function_calls"]))
finally:
    needle.terminate()
    needle.wait()
