"""The signals that stop a server."""

import signal


def stopping() -> list[signal.Signals]:
    """Whoever starts us with SIGHUP ignored, as nohup does, wants us to outlive the terminal."""
    hang_up = [] if signal.getsignal(signal.SIGHUP) is signal.SIG_IGN else [signal.SIGHUP]
    return [signal.SIGTERM, signal.SIGINT, *hang_up]
