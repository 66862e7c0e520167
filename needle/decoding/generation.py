"""What the model wrote, and how likely it found it."""

import math
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Choice:
    offset: int  # in the output's bytes
    probability: float  # among the tokens that the grammar allowed
    unmasked: float  # among all tokens; far lower when the grammar bent the answer


@dataclass
class Generation:
    output: bytes = b""
    choices: list[Choice] = field(default_factory=list)
    truncated: bool = False
    cached_tokens: int = 0
    new_tokens: int = 0

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")

    @property
    def probability(self) -> float:
        return math.prod(choice.probability for choice in self.choices)

    def certainty(self, span: tuple[int, int]) -> float:
        """How likely the model found the value in this span of `text`, had there been no grammar."""
        text = self.text
        start, end = (len(text[:at].encode()) for at in span)
        end -= text[span[1] - 1] == '"'  # the closing token also chooses what follows the value
        return math.prod(choice.unmasked for choice in self.choices if start - 1 <= choice.offset < end)
