"""Model-labelled cases from bug reports and from use as an app's command bar."""

import json
from pathlib import Path

from benchmarks.suites.question import Question
from benchmarks.suites.scoring import labelled


def hard_cases(shared: Path) -> list[Question]:
    """A string in `tools`, and `system_file`, name files in `real_tools/`."""
    cases = json.loads((shared / "hard_cases.json").read_bytes())
    for case in cases:
        del case["kind"]  # most kinds have one case
        if isinstance(case["tools"], str):
            case["tools"] = json.loads((shared / "real_tools" / case["tools"]).read_bytes())
        if "system_file" in case:
            case["system"] = (shared / "real_tools" / case["system_file"]).read_text(encoding="utf-8")
    return [labelled(case) for case in cases]
