"""Cuts a request into the parts that may each ask for a tool."""

import re

MOST = 6
END = re.compile(r"(?i)[.,;!?]\s+|[\n。，；！？]|\s(?:and|then|also|plus|&)\s")


def clauses(request: str) -> list[str]:
    found = [clause for clause in END.split(request) if clause.strip()]
    if len(found) > MOST:  # what is wanted usually opens or closes a long text
        return found[: MOST // 2] + found[-MOST // 2 :]
    return found
