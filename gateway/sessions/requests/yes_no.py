"""Yes and no in the words that people use, and which option of a question each stands for. No I/O."""

import re

from gateway.contracts.requests import Question
from gateway.toolkit.wording import straighten, unstyled

YES = {
    *("yes", "y", "yeah", "yep", "yup", "sure", "yes please", "please do", "go ahead", "do it", "👍"),
    *("ok", "okay", "k", "sounds good", "looks good", "lgtm", "👌", "✅"),
}
NO = {"no", "n", "nope", "nah", "no thanks", "no thank you", "don't", "👎", "❌"}
ONLY_NODS = {"ok", "okay", "k", "sounds good", "looks good", "lgtm", "👌", "✅"}
"""Too little to let an agent run something."""
_SHORTCODES = {":+1:": "👍", ":thumbsup:": "👍", ":-1:": "👎", ":thumbsdown:": "👎", ":ok_hand:": "👌"}
_SHORTCODES |= {":white_check_mark:": "✅", ":x:": "❌"}
_TONES = re.compile(r":skin-tone-\d:|[\ufe0f🏻🏼🏽🏾🏿]")
_LABELS = {
    True: re.compile(r"(yes|ok|okay)\b.*|(approve|allow|accept|agree|confirm|proceed|continue|go ahead|do it)"),
    False: re.compile(
        r"(no|none)(?:\s*[,:;(-].*| thanks?(?: you)?)?|(reject|deny|decline|cancel|abort|skip|stop|not now|don't)"
    ),
}


def with_emoji(text: str) -> str:
    """In lower case. Slack sends an emoji as its name."""
    return re.sub(
        r":[\w+-]+:", lambda name: _SHORTCODES.get(name[0], name[0]), _TONES.sub("", straighten(text).lower())
    )


def plain_words(text: str) -> str:
    return " ".join(with_emoji(unstyled(text)).replace(",", " ").split()).rstrip(" .!")


def yes_or_no(text: str) -> bool | None:
    words = plain_words(text)
    return True if words in YES else False if words in NO else None


def option_for(question: Question, is_yes: bool) -> str | None:
    """The label that a yes or a no chooses, if that is beyond doubt."""
    labels = [option.label for option in question.options]
    meaning = {label: _meaning(label, question) for label in labels}
    same = [label for label in labels if meaning[label] is is_yes]
    rest = [label for label in labels if meaning[label] is None]
    if len(labels) == 1 and is_yes:
        return labels[0]
    if len(labels) == 2 and not same and len(rest) == 1:
        return rest[0]
    return same[0] if len(same) == 1 else None


def _meaning(label: str, question: Question) -> bool | None:
    words = straighten(label).lower().removesuffix("(recommended)").strip(" .!")
    for is_yes, pattern in _LABELS.items():
        # Under "Cancel the job?", the option "Cancel" is no refusal.
        if (found := pattern.fullmatch(words)) and (is_yes or found[1] or found[2] not in question.text.lower()):
            return is_yes
    return None
