"""Tunes the embedding model to find a request's tool among its look-alikes: `python -m training.search`."""

import dataclasses
import random
import sys
from collections.abc import Iterator

import click
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from needle import config
from needle.backends.llamacpp.embedder import Embedder
from needle.model.cache import ensure
from needle.model.catalogue import EMBEDDER, EMBEDDER_ADAPTER
from needle.retrieval import ranking
from needle.retrieval.lexical import stems
from needle.tools.toolset import Tool, compile_tools
from training import corpus
from training.bert import Bert

SEED, EPOCHS, RATE, WARM_UP = 1, 4, 1e-3, 6
STEP_TOOLS, LOOK_ALIKES, REQUESTS = 64, 8, 5  # a step has groups of look-alikes, and requests for each tool
# Tools of two sets that are this similar, in their text and in their requests, may do the same.
# Neither then counts as wrong for the other's requests.
TWINS = 0.65


@dataclasses.dataclass(frozen=True)
class Example:
    tool: Tool
    family: int  # the number of its tool set
    requests: list[str]


def examples() -> Iterator[Example]:
    sets = [
        each for name in ("data/commands", "retrieval") for each in corpus.read_folder(corpus.ROOT / name)
    ]
    # Short commands get written twice by chance, for different tools.
    held_out = {
        tuple(stems(steps[0].text))
        for tool_set in corpus.read_folder(corpus.ROOT / "heldout")
        for steps in tool_set.conversations
    }
    for family, tool_set in enumerate(sets):
        for name, tool in compile_tools(tool_set.tools, tool_set.title).tools.items():
            firsts = [steps[0] for steps in tool_set.conversations]
            requests = [step.text for step in firsts if {call["name"] for call in step.calls} == {name}]
            requests += tool_set.asks.get(name, [])
            if requests := [request for request in requests if tuple(stems(request)) not in held_out]:
                yield Example(tool, family, requests)


def epoch(likeness: Tensor, chance: random.Random) -> list[list[int]]:
    """Every tool once, in steps, each tool beside some that it is easily taken for."""
    is_free, groups = torch.ones(len(likeness), dtype=torch.bool), []
    for first in chance.sample(range(len(likeness)), len(likeness)):
        if is_free[first]:
            noisy = (likeness[first] + 0.7 * torch.randn(len(likeness))).masked_fill(~is_free, -torch.inf)
            noisy[first] = torch.inf
            groups.append(noisy.topk(min(LOOK_ALIKES, int(is_free.sum()))).indices)
            is_free[groups[-1]] = False
    order = torch.cat(chance.sample(groups, len(groups)))
    return [step.tolist() for step in order.tensor_split(len(order) // STEP_TOOLS)]


@click.command()
@click.option("--threads", default=config.usable_cores())
def main(threads: int) -> None:
    torch.manual_seed(SEED)
    torch.set_num_threads(threads)
    chance, network, data = random.Random(SEED), Bert(), list(examples())
    stock = ensure(dataclasses.replace(EMBEDDER, adapter=None), config.default_cache_dir())
    tokens, words = Embedder(stock, 1).tokens, ranking.word_index([example.tool for example in data])
    tools = [tokens(ranking.meaning(example.tool)) for example in data]
    with torch.no_grad():
        vectors = network(tools)
        samples = [example.requests[:REQUESTS] for example in data]
        usual = network([tokens(text) for texts in samples for text in texts]).split(list(map(len, samples)))
        usual = functional.normalize(torch.stack([rows.mean(0) for rows in usual]))
    families = torch.tensor([example.family for example in data])
    similarity, are_family = vectors @ vectors.T, families[:, None] == families
    are_twins = ((similarity + usual @ usual.T) / 2 > TWINS) & ~are_family
    by_words = [torch.from_numpy(np.array(list(map(words.scores, example.requests)))) for example in data]
    likeness = 10 * similarity + 0.3 * torch.stack([rows.mean(0) for rows in by_words]) + 2 * are_family
    steps = [step for _ in range(EPOCHS) for step in epoch(likeness - 100 * are_twins, chance)]
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.0)
    for number, step in enumerate(steps):
        asked = [
            (place, tool, request)
            for place, tool in enumerate(step)
            for request in torch.randperm(len(data[tool].requests))[:REQUESTS].tolist()
        ]
        right = torch.tensor([place for place, _, _ in asked])
        requests = network([tokens(data[tool].requests[request]) for _, tool, request in asked])
        scores = ranking.MEANING_WEIGHT * requests @ network([tools[tool] for tool in step]).T
        scores += ranking.WORD_WEIGHT * torch.stack([by_words[tool][r][step] for _, tool, r in asked])
        loss = functional.cross_entropy(scores.masked_fill(are_twins[step][:, step][right], -1e4), right)
        torch.autograd.backward(loss)
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimiser.param_groups[0]["lr"] = RATE * min((number + 1) / WARM_UP, 1 - number / len(steps))
        optimiser.step()
        optimiser.zero_grad()
        print(f"step {number + 1}/{len(steps)}: loss {loss.item():.3f}", file=sys.stderr)
    network.save_adapter(EMBEDDER_ADAPTER)
    print(f"Wrote {EMBEDDER_ADAPTER}", file=sys.stderr)


if __name__ == "__main__":
    main()
