"""What a person's message shows, in the same terms for both transports."""

from typing import Literal

from bindings.records import Record, Text
from gateway.contracts.channel import Attachment, Inbound, Quote
from gateway.toolkit.markdown import paragraphs

UNKNOWN = "that kind of message"


class Content(Record):
    text: Text = ""
    files: tuple[Attachment, ...] = ()
    quotes: tuple[Quote, ...] = ()
    unread: tuple[Text, ...] = ()

    @property
    def is_empty(self) -> bool:
        return not (self.text or self.files or self.quotes or self.unread)

    @property
    def all_words(self) -> str:
        return paragraphs(self.text, *(quote.text for quote in self.quotes))

    @property
    def all_files(self) -> tuple[Attachment, ...]:
        return (*self.files, *(file for quote in self.quotes for file in quote.attachments))

    def passed_on(self, how: Literal["forwarded", "replied to"], author: str = "") -> "Content":
        """With none of it left as the sender's own."""
        files = self.all_files
        quote = Quote(how=how, author=author, text=self.all_words, attachments=files)
        if how == "replied to" and not (quote.text or files):
            return Content(unread=("the message that you replied to",))
        return Content(quotes=(quote,) if quote.text or files else (), unread=self.unread)

    def added_to(self, message: Inbound) -> Inbound:
        return message.but(
            text=message.text or self.text,
            attachments=message.attachments + self.files,
            quotes=message.quotes + self.quotes,
            unread=message.unread + self.unread,
        )


def unreadable(what: str) -> Content:
    return Content(unread=(what,))


def described(title: str, *lines: str) -> Content:
    """Something that is not a text or a file, put into words."""
    return Content(quotes=(Quote(text="\n".join(filter(None, [title, *lines]))),))


def location(latitude: float, longitude: float, *details: str, is_live: bool = False) -> Content:
    title = "A live location, as it was when it was sent" if is_live else "A location"
    return described(f"{title}: latitude {latitude}, longitude {longitude}", *details)
