"""A message in a webhook, and what it shows."""

from collections.abc import Iterator

from pydantic import Field, JsonValue, ValidatorFunctionWrapHandler, field_validator

from adapters.whatsapp.channel import attachment
from adapters.whatsapp.content import UNKNOWN, Content, described, location, unreadable
from bindings.records import Text, Value

_NAMES = {
    "sticker": "the sticker",
    "poll_creation": "the poll",
    "edit": "the edit",
    "gif": "the GIF",
    "group_invite": "the group invitation",
    "order": "the order",
}
_SHOWS_NOTHING = ("button", "request_welcome", "reaction", "pin", "keep_in_chat", "poll_update")
"""The first is the template's, which only opens the window."""


class _Body(Value):
    body: Text


class _Media(Value):
    id: str = Field(pattern=r"^[\w-]+$")
    mime_type: str = ""
    caption: Text = ""
    filename: Text = ""


class _Location(Value):
    latitude: float
    longitude: float
    name: Text = ""
    address: Text = ""
    url: Text = ""


class _Referral(Value):
    headline: Text = ""
    body: Text = ""
    source_url: Text = ""


class _Context(Value):
    id: str = ""
    author: str = Field("", alias="from")
    forwarded: bool = False
    frequently_forwarded: bool = False
    referred_product: JsonValue = None


class _Reference(Value):
    id: str = ""


class _Tap(Value):
    button_reply: _Reference | None = None
    list_reply: _Reference | None = None


class _Reaction(Value):
    message_id: str
    emoji: Text = ""


class _Kind(Value):
    type: str = ""


class _Parts(Value):
    text: _Body | None = None
    image: _Media | None = None
    document: _Media | None = None
    audio: _Media | None = None
    video: _Media | None = None
    location: _Location | None = None
    contacts: tuple[dict[str, JsonValue], ...] | None = None
    referral: _Referral | None = None
    unsupported: _Kind | None = None

    @field_validator("text", "image", "document", "audio", "video", "location", "contacts", "referral", mode="wrap")
    @classmethod
    def _or_nothing(cls, value: object, read: ValidatorFunctionWrapHandler) -> object:
        """So that the sender of a part in a strange shape is told, and the message is not just skipped."""
        try:
            return read(value)
        except ValueError:
            return None

    @property
    def media(self) -> _Media | None:
        return self.image or self.document or self.audio or self.video


class _Change(Value):
    original_message_id: str
    message: _Parts = _Parts()


class Message(_Parts):
    id: str
    type: str
    timestamp: int
    phone: str = Field("", alias="from")
    from_user_id: str = ""
    group_id: str = ""
    context: _Context = _Context()
    interactive: _Tap | None = None
    reaction: _Reaction | None = None
    edit: _Change | None = None
    revoke: _Change | None = None

    def content(self) -> Content:
        content = self._main_part()
        if ad := self.referral:
            content = content.but(
                quotes=content.quotes + described("An ad", ad.headline, ad.body, ad.source_url).quotes
            )
        if self.context.referred_product:
            content = content.but(unread=(*content.unread, "the product"))
        is_forwarded = self.context.forwarded or self.context.frequently_forwarded
        return content.passed_on("forwarded") if is_forwarded else content

    def _main_part(self) -> Content:
        if self.text:
            return Content(text=self.text.body)
        if media := self.media:
            return Content(
                text=media.caption, files=(attachment(self.type, media.filename, media.mime_type, media.id),)
            )
        if place := self.location:
            return location(place.latitude, place.longitude, place.name, place.address, place.url)
        if self.contacts:
            return Content(quotes=tuple(described("A contact", *_lines(one)).quotes[0] for one in self.contacts))
        kind = self.unsupported.type if self.unsupported else self.type
        return Content() if kind in _SHOWS_NOTHING else unreadable(_NAMES.get(kind, UNKNOWN))


def _lines(value: JsonValue, name: str = "") -> Iterator[str]:
    if isinstance(value, dict):
        for key, each in value.items():
            yield from _lines(each, key)
    elif isinstance(value, list):
        for each in value:
            yield from _lines(each, name)
    elif value and name != "vcard":  # which says the same again, encoded
        yield f"{name.replace('_', ' ')}: {value}"
