"""Who is who.

An address is what WhatsApp calls a chat: `15555550100@s.whatsapp.net`, `1000001@lid`, `120363…@g.us` or `US.1349…`.
An identity is what `Inbound.sender` holds: the same, except that a phone number is `+15555550100`.
"""

import re
import unicodedata
from contextlib import suppress

import phonenumbers

from bindings.ids import Conversation
from bindings.records import Record
from gateway.contracts.adapter import Host
from gateway.contracts.errors import Refused
from gateway.contracts.settings import Settings
from gateway.toolkit.configured_ids import ids_in
from gateway.toolkit.markdown import code

NAME = "whatsapp"
PHONE_SERVER = "s.whatsapp.net"

_ADDRESS = re.compile(r"\+?([0-9]+)(?:\.[0-9]+)?(?::[0-9]+)?@(s\.whatsapp\.net|c\.us|lid)", re.IGNORECASE)
_GROUP = re.compile(r"[0-9]+(?:-[0-9]+)?@g\.us")
_BUSINESS_SCOPED = re.compile(r"([A-Za-z]{2})(\.(?:ENT\.)?[A-Za-z0-9]+)")
_LINK = re.compile(r"^(?:tel:|whatsapp:|(?:https?://)?wa\.me/)", re.IGNORECASE)
# WhatsApp knows many mobiles in Mexico, Argentina and Brazil by a number that their owners do not dial.
_DIALLED_AS = (
    (r"521([0-9]{10})", r"52\1"),
    (r"54([0-9]{10})", r"549\1"),
    (r"(55[0-9]{2})([6-9][0-9]{7})", r"\g<1>9\2"),
)


def identity(written: str) -> str:
    """From however a person typed or pasted it."""
    # Contact apps wrap a copied number in invisible direction marks.
    text = "".join(character for character in written if unicodedata.category(character) != "Cf").strip()
    if address := _ADDRESS.fullmatch(text):
        return identity_at(f"{address[1]}@{'lid' if address[2].lower() == 'lid' else PHONE_SERVER}")
    if scoped := _BUSINESS_SCOPED.fullmatch(text):
        return scoped[1].upper() + scoped[2]
    digits = phonenumbers.normalize_digits_only(_LINK.sub("", text)).removeprefix("00")
    with suppress(phonenumbers.NumberParseException):
        number = phonenumbers.parse(identity_at(phone_address(digits)))
        if phonenumbers.is_possible_number_with_reason(number) == phonenumbers.ValidationResult.IS_POSSIBLE:
            international = phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)
            return identity_at(phone_address(international))
    raise Refused(f"{code(written)} is not a WhatsApp number. Write it with its country code, as in `+64 21 555 0100`.")


def identity_at(address: str) -> str:
    digits, _, server = address.partition("@")
    if server != PHONE_SERVER:
        return address
    for known_as, dialled_as in _DIALLED_AS:
        if match := re.fullmatch(known_as, digits):
            return f"+{match.expand(dialled_as)}"
    return f"+{digits}"


def spellings(address: str) -> list[str]:
    """The address, then the other ways in which that same mobile is written."""
    dialled = identity_at(address)
    if not dialled.startswith(("+52", "+549", "+55")):
        return [address]
    country, rest = dialled[:3], dialled[3:]
    others = {"+52": [f"1{rest}"], "+54": [rest[1:]], "+55": [rest[:2] + rest[3:]] if len(rest) == 11 else []}[country]
    return list(dict.fromkeys([address, phone_address(dialled), *(phone_address(country + each) for each in others)]))


def phone_address(number: str) -> str:
    return f"{number.removeprefix('+')}@{PHONE_SERVER}"


def is_group(address: str) -> bool:
    return address.endswith("@g.us")


def conversation(address: str) -> Conversation:
    return Conversation(channel=NAME, place=address)


def address_of(where: Conversation) -> str:
    """A place that someone wrote into a list may be a bare phone number."""
    return where.place if "@" in where.place else chat_address(where.place)


def chat_address(written: str) -> str:
    """A group's address, or a person's from however their number was typed."""
    if _GROUP.fullmatch(text := written.strip().lower()):
        return text
    if known := _ADDRESS.fullmatch(text):  # as WhatsApp knows it, which is not always as it is dialled
        return f"{known[1]}@lid" if known[2] == "lid" else phone_address(known[1])
    typed = identity(written)
    return phone_address(typed) if typed.startswith("+") else typed


class AllowedPeople(Record):
    """The identities that have access."""

    listed: frozenset[str] = frozenset()
    owners: tuple[str, ...] = ()

    @classmethod
    async def known_to(cls, host: Host) -> "AllowedPeople":
        return cls._of({sender: person.role for sender, person in (await host.senders(NAME)).items()})

    def with_those_in(self, settings: Settings) -> "AllowedPeople":
        roles = dict.fromkeys(self.listed, "") | dict.fromkeys(self.owners, "owner")
        roles |= {identity(written): settings.people[name].role for name, written in ids_in(settings, NAME)}
        return self._of(roles)

    @classmethod
    def _of(cls, roles: dict[str, str]) -> "AllowedPeople":
        return cls(listed=frozenset(roles), owners=tuple(id for id, role in roles.items() if role == "owner"))

    def pick(self, *addresses: str) -> str:
        """Of one person's addresses, the first by which they are listed; empty for a stranger."""
        return next((address for address in addresses if address and identity_at(address) in self.listed), "")
