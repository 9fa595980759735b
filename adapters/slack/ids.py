"""Slack's ids, from however they were typed or pasted. A name is never resolved, since anyone can take it later."""

import re

from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code

MEMBER_ID_SOURCE = "Copy the member ID from their Slack profile, under ⋮"
_LINK = re.compile(r"^https://[\w.-]+\.slack\.com/(?:team|archives|client/\w+)/|/$")


def member_id(written: str) -> str:
    if id := _id_in(written, "@", "UW"):
        return id
    raise Refused(f"{code(written, 80)} is not a Slack member ID, such as `U012ABCDEF`. {MEMBER_ID_SOURCE}.")


def channel_id(written: str) -> str:
    if id := _id_in(written, "#", "CDG"):
        return id
    raise Refused(
        f"{code(written, 80)} is not a Slack channel ID, such as `C012ABCDEF`. "
        "Copy it from the foot of the channel's details."
    )


def _id_in(written: str, sign: str, initials: str) -> str | None:
    """In small letters or after its sign, only a digit tells an id from a name such as `will` or `#general`."""
    text = _LINK.sub("", written.strip())
    text = mention[1] if (mention := re.fullmatch(rf"<{sign}(\w+)(?:\|.*)?>", text)) else text
    found = re.fullmatch(rf"([{initials}][A-Z0-9]+)|{sign}?((?i:[{initials}]\d[A-Z0-9]*))", text, re.ASCII)
    found = found or re.fullmatch(rf"{sign}([{initials}](?=.*\d)[A-Z0-9]{{8,}})", text)
    return (found[1] or found[2]).upper() if found else None
