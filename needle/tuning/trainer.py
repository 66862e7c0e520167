"""The training loop."""

import hashlib
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import torch
from torch import distributed

from needle.tuning.network import Network
from needle.tuning.packing import Pack

SAVE_EVERY = 10
USUAL_ANSWERS = 50  # in a step


@dataclass(frozen=True)
class Step:
    packs: list[Pack]
    rate: float

    @property
    def tokens(self) -> int:
        return sum(len(pack.tokens) for pack in self.packs)

    @property
    def answers(self) -> int:
        return sum(pack.answers for pack in self.packs)


def schedule(packs: list[Pack], first_rate: float, last_rate: float, warm_up: int) -> list[Step]:
    """A linear ramp between the two rates, entered over `warm_up` steps."""
    return [
        Step(
            [pack],
            min(1, (index + 1) / (warm_up + 1))
            * (first_rate + (last_rate - first_rate) * index / len(packs)),
        )
        for index, pack in enumerate(packs)
    ]


class Trainer:
    """Several processes of a `torch.distributed` group share each step's packs, and the first reports."""

    def __init__(self, seed: int, threads: int, rank: int = 0, processes: int = 1) -> None:
        self._rank, self._processes = rank, processes
        torch.manual_seed(seed)
        torch.set_num_threads(threads)
        device = torch.accelerator.current_accelerator(check_available=True) or torch.device("cpu")
        print(f"Training on {device.type}.", file=sys.stderr)
        self.network = Network(device)
        self._optimiser = torch.optim.AdamW(
            self.network.parameters(), betas=(0.9, 0.98), weight_decay=0.0, fused=True
        )

    def run(self, steps: list[Step], checkpoint: Path | None = None) -> None:
        """Takes the steps, going on from `checkpoint` if it exists."""
        done = self._resume(checkpoint, steps) if checkpoint and checkpoint.exists() else 0
        for number, step in enumerate(steps[done:], done + 1):
            started = time.monotonic()
            loss = self._take(step)
            if self._rank:
                continue
            speed = step.tokens / (time.monotonic() - started)
            print(
                f"step {number}/{len(steps)}: loss {loss:.3f} an answer, {speed:.0f} tokens/s",
                file=sys.stderr,
            )
            if checkpoint and (number % SAVE_EVERY == 0 or number == len(steps)):
                state = {
                    "done": number,
                    "history": _digest(steps[:number]),
                    "network": self.network.state_dict(),
                    "optimiser": self._optimiser.state_dict(),
                }
                torch.save(state, checkpoint.with_suffix(".partial"))
                checkpoint.with_suffix(".partial").replace(checkpoint)

    def _take(self, step: Step) -> float:
        # A sum of gradients grows as the root of their number. Clipped alike, large steps count too little.
        weight, loss = (step.answers / USUAL_ANSWERS) ** 0.5, torch.zeros(())
        for pack in step.packs[self._rank :: self._processes]:
            share = self.network.loss(pack) / step.answers
            (share * weight).backward()
            loss += share.item()
        if self._processes > 1:
            for part in (loss, *(parameter.grad for parameter in self.network.parameters())):
                distributed.all_reduce(part)
        torch.nn.utils.clip_grad_norm_(self.network.parameters(), weight)
        self._optimiser.param_groups[0]["lr"] = step.rate
        self._optimiser.step()
        self._optimiser.zero_grad()
        return float(loss.item())

    def _resume(self, checkpoint: Path, steps: list[Step]) -> int:
        state = torch.load(checkpoint, map_location="cpu")
        if state["history"] != _digest(steps[: state["done"]]):
            raise SystemExit(
                f"{checkpoint} was trained on other data or at other rates; delete it to start again"
            )
        self.network.load_state_dict(state["network"])
        self._optimiser.load_state_dict(state["optimiser"])
        return int(state["done"])


def _digest(steps: list[Step]) -> str:
    taken = [(pack.tokens, pack.positions, pack.predictions, s.rate) for s in steps for pack in s.packs]
    return hashlib.sha256(repr(taken).encode()).hexdigest()
