"""The input that must get through when other input cannot, since work stands or runs on until it does."""

import re

from gateway.contracts.channel import Inbound
from gateway.toolkit.wording import unstyled

STOPS = ("stop", "abort")
ANSWERS = ("allow", "approve", "confirm", "yes", "deny", "reject", "cancel", "no", "answer")
_LONGEST = 500
_URGENT = re.compile(
    rf"[!！] *(?:{'|'.join(STOPS + ANSWERS)})\b.*|(?:{'|'.join(ANSWERS)}|y|n|👍|👎|[0-9][0-9, ]*)\W*",
    re.IGNORECASE | re.DOTALL,
)


def may_be_urgent(message: Inbound) -> bool:
    """By its looks alone: a stop, an answer to a request, or a change to a message that may be waiting."""
    if message.change:
        return True
    text = unstyled(message.text[: 2 * _LONGEST])
    return not message.attachments and len(text) <= _LONGEST and bool(_URGENT.fullmatch(text))
