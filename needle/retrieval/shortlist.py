"""Decides which tools go into a request's prompt."""

import functools
import math
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from needle.backends.interface import Work
from needle.backends.llamacpp.embedder import Embedder
from needle.costs import is_catalogue
from needle.errors import ModelError
from needle.protocol import NoticeLevel, Setup, Turn
from needle.retrieval import index_file
from needle.retrieval.clauses import clauses
from needle.tools.toolset import ToolSet

if TYPE_CHECKING:  # these bring numpy, which a server with few tools does without
    from needle.retrieval.ranking import Place, Ranker
    from needle.retrieval.vectors import VectorIndex

MOST, MOST_RECENT, KEPT_RANKERS = 10, 3, 4
NEAR, MOST_NEAR = 3.0, 6  # log-odds behind a leader, and how many such tools are shown together
CONTEXT_SHARE = 0.6
LEAST_CONTEXT = 256  # in less, hardly one tool fits beside a request, and it is kinder to say so at once


class Candidate(NamedTuple):
    tools: ToolSet  # for one prompt
    name: str = ""  # of the tool that it is there to try
    odds: float = 1.0  # of that tool, against the likeliest
    recent: frozenset[str] = frozenset()  # of the first alone: its tools that the conversation called
    ranked: Mapping[str, "Place"] | None = None  # unless a conversation may explain the request

    def odds_of(self, called: Collection[str]) -> float:
        """Of an answer that calls these tools. One tool must suit the whole request; several, a part each."""
        if not (self.ranked and called):
            return self.odds if self.name in ("", *called) else 0
        places = [self.ranked[name] for name in called]
        if len(places) == 1:
            return math.exp(-places[0].whole_distance)
        return math.exp(-max(place.distance for place in places))


class Shortlister:
    def __init__(
        self,
        own: ToolSet,
        setup: Setup,
        measure: Callable[[ToolSet], float],
        pause: Callable[[], None],
        notify: Callable[[str, NoticeLevel], None],
    ) -> None:
        """`own` are the server's tools, and `measure` gives the share of the context that tools take."""
        self._setup, self._measure, self._pause, self._notify = setup, measure, pause, notify
        self.is_large = functools.lru_cache(16)(self._is_large)
        self._rankers: dict[ToolSet, Ranker] = {}  # of requests' own catalogues, the latest last
        file = self._index_file()
        self._own, self._own_ranker = own, self._index_own(own, file) if self.is_large(own) else None

    def _warn(self, text: str) -> None:
        self._notify(text, "warning")

    def _is_large(self, tools: ToolSet) -> bool:
        # Words alone miss too much to be used on tools that can all be shown.
        if is_catalogue(len(tools.tools), lambda: self._measure(tools)) and self._index:
            return True
        return len(tools.tools) > 1 and self._setup.context >= LEAST_CONTEXT and self._measure(tools) > 1

    def choose(
        self, catalogue: ToolSet, turns: list[Turn], confined_to: tuple[str, ...], must_call: bool
    ) -> Work[list[Candidate]]:
        """The sets of tools that are worth showing, likeliest first."""
        if not self.is_large(catalogue):
            return [Candidate(catalogue)]
        if 0 < len(confined_to) <= MOST:
            return [Candidate(self._fitting(catalogue, confined_to))]
        ranker = (catalogue is self._own and self._own_ranker) or (yield from self._ranker(catalogue))
        request = next(turn.input for turn in reversed(turns) if turn.input or turn is turns[0])
        ranked = ranker.rank(request, len(catalogue.tools) if confined_to else MOST)
        names = [name for name in ranked if name in (confined_to or ranked)][:MOST]
        # A follow-up such as "and in Paris?" has no word of the tool that it needs.
        called = dict.fromkeys(call["name"] for turn in reversed(turns) for call in turn.calls)
        recent = [name for name in called if name in catalogue.tools and not confined_to][:MOST_RECENT]
        if must_call or confined_to or turns[-1].results is not None:  # it could not say that none fits
            return [Candidate(self._fitting(catalogue, [names[0], *recent, *names]))]
        return self._candidates(catalogue, ranked, recent, bool(recent) or len(clauses(request)) > 1)

    def _candidates(
        self, catalogue: ToolSet, ranked: dict[str, "Place"], recent: list[str], has_parts: bool
    ) -> list[Candidate]:
        leaders = [name for name, place in ranked.items() if place.leader == name]
        candidates: dict[frozenset[str], Candidate] = {}
        if has_parts:  # one part may lean on another, which only the model can tell, with the rivals in view
            near = [name for name, place in ranked.items() if place.distance <= NEAR][:MOST_NEAR]
            tools = self._fitting(catalogue, [near[0], *recent, *leaders, *near])
            candidates[frozenset(tools.tools)] = Candidate(tools, recent=frozenset(recent))
        for name, place in ranked.items():  # it stands in for its clause's leader; the others keep theirs
            shown = [name, *recent, *(leader for leader in leaders if leader != place.leader)]
            tools = self._fitting(catalogue, shown)
            candidates.setdefault(frozenset(tools.tools), Candidate(tools, name, math.exp(-place.distance)))
        return [each._replace(ranked=None if recent else ranked) for each in candidates.values()]

    def _fitting(self, catalogue: ToolSet, names: Iterable[str]) -> ToolSet:
        """The first, and those of the others that leave room for the request."""
        chosen: list[str] = []
        for name in dict.fromkeys(names):
            if not chosen or self._measure(catalogue.subset([*chosen, name])) <= CONTEXT_SHARE:
                chosen.append(name)
        return catalogue.subset(chosen)

    @functools.cached_property
    def _index(self) -> "VectorIndex | None":
        from needle.retrieval.vectors import VectorIndex

        setup = self._setup
        try:
            if setup.embedder:
                return VectorIndex(Embedder(Path(setup.embedder), setup.threads, setup.embedder_offset))
        except ModelError as error:
            self._warn(f"{error}; tools that do not all fit will be found by their words alone")
        return None

    def _ranker(self, catalogue: ToolSet, file: Path | None = None) -> Work["Ranker"]:
        from needle.retrieval.ranking import Ranker

        if not (ranker := self._rankers.pop(catalogue, None)):
            yield from (ranker := Ranker(catalogue, self._index)).learn(file)
        self._rankers = dict([*self._rankers.items(), (catalogue, ranker)][-KEPT_RANKERS:])
        return ranker

    def _index_file(self) -> Path | None:
        setup = self._setup
        if setup.tool_index and index_file.is_ours(Path(setup.tool_index)):
            return Path(setup.tool_index)
        if setup.tool_index:
            self._warn(f"--tool-index: {setup.tool_index} is not one of needle's indexes, and is left alone")
        return Path(setup.cache_dir, "tool-index") if setup.cache_dir else None

    def _index_own(self, own: ToolSet, file: Path | None) -> "Ranker":
        try:
            for done, _ in enumerate(self._ranker(own, file)):
                self._pause()
                self._notify(
                    f"indexing the tools: {min(done, len(own.tools)):,} of {len(own.tools):,}", "progress"
                )
        except OSError as error:
            self._warn(f"cannot write the tool index {file} ({error.strerror}); each launch will build it")
            return self._index_own(own, None)
        return self._rankers.pop(own)
