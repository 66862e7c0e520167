"""Checks that an executable serves on the expected device, with the CPU's calls: `scripts/smoke`."""

import os
import time
from typing import Any

import click

from benchmarks.launch import ROOT, Server

REQUESTS = [
    "what is the weather in Lagos",
    "kitchen lights off and a timer for 5 minutes",
    "save a note: buy oat milk",
    "tell me a joke",
]
# A software GPU, or a driver that is compiling its kernels, can be very slow.
FLAGS = ["--tools", ROOT / "tools_examples/assistant.json", "--timeout", 900, "--stall-timeout", 600]


def _run(program: str, asked: str, allowed: list[str]) -> tuple[str, list[Any]]:
    """The device that did the work, and its calls."""
    with Server(*FLAGS, "--device", asked, program=[os.path.abspath(program)]) as server:
        health, started = server.ready().send("/health").body, time.perf_counter()
        calls = [server.complete(text)["function_calls"] for text in REQUESTS]
        for line in server.log.splitlines():
            if line.startswith("needle: warning"):
                click.echo(line)
    seconds = (time.perf_counter() - started) / len(REQUESTS)
    click.echo(f"--device {asked}: {health['device']}, {health['engine']}, {seconds:.2f} s a request")
    if health["device"] not in allowed:
        raise click.ClickException(f"it runs on {health['device']}, and not on {allowed[0]}")
    return health["device"], calls


@click.command()
@click.argument("program", type=click.Path(exists=True, dir_okay=False))
@click.option("--device", default="cpu", show_default=True, help="What --device auto must find.")
@click.option("--or-cpu", is_flag=True, help="Let it fall back, on a machine that may lack that device.")
def main(program: str, device: str, or_cpu: bool) -> None:
    _, on_cpu = _run(program, "cpu", ["cpu"])
    found, on_device = _run(program, "auto", [device, "cpu"] if or_cpu else [device])
    if on_cpu[0] != [{"name": "get_weather", "arguments": {"city": "Lagos"}}] or on_device != on_cpu:
        raise click.ClickException(f"the calls are wrong: {on_cpu} on the CPU, and {on_device} on {found}")
    click.echo(f"{program}: OK on {found}")


if __name__ == "__main__":
    main()
