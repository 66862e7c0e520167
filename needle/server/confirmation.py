"""A user's yes or no to calls that needle was unsure of. No model reads it, so none can misread it."""

import re
from dataclasses import replace

from needle.protocol import DECLINED_MESSAGE, Turn, Verdict

YES = (
    r"yes|yeah|yep|yup|y|sure(?: thing)?|ok|okay|al+ ?right|fine|correct|right|exactly|confirm(?:ed)?"
    r"|absolutely|go ahead|go for it|do it|do that|please do|sounds good|that ?s (?:right|correct|it)"
    r"|yes (?!cancel|stop|skip|forget|drop|scrap|leave|undo|change|not|ignore)[a-z]+ (?:it|them)"
    r"|of course|ja|jawohl|genau|oui|d accord|s[iíì]|vale|claro|va bene"
    r"|sim|tak|да|是的?|对|好的?|はい|네|예|👍[🏻-🏿]?"
)
NO = (
    r"no|nope|nah|n|cancel|stop|wrong|never ?mind|don ?t|do not|don ?t do (?:it|that)"
    r"|nein|nee|non|não|nie|нет|不是?|不要|いいえ|아니요|👎"
)
POLITE = r"please|thanks|thank you|bitte|danke|merci|gracias|grazie|por favor|graag|gerne?|お願いします"
ANSWERS = {
    answer: re.compile(rf"(?:(?:{POLITE}) )?(?:{words})(?: (?:{words}|{POLITE})){{0,3}}")
    for answer, words in ((True, YES), (False, NO))
}
PUNCTUATION = re.compile(r"[\s,.!¡'’。，、！]+")  # not a question mark: "ok?" agrees to nothing


def agrees(text: str) -> bool | None:
    """None if the text says anything more than yes or no."""
    words = PUNCTUATION.sub(" ", text.lower()).strip()
    return next((answer for answer, pattern in ANSWERS.items() if pattern.fullmatch(words)), None)


def accepted(asked: Turn) -> Verdict:
    """The turn is remembered as if its calls had been made at once."""
    turn = replace(asked, withheld=None, message=None)
    return Verdict(turn, calls=asked.calls, reasoning="the user confirmed the calls", confidence=1.0)


def declined(asked: Turn) -> Verdict:
    turn = Turn(asked.input, asked.results, message=DECLINED_MESSAGE)
    return Verdict(turn, reasoning="the user declined the calls", confidence=1.0)


def is_forgotten(turn: Turn) -> bool:
    """Left in the history, a request that was declined could be taken up by any later word."""
    return turn.message == DECLINED_MESSAGE and turn.results is None
