"""What both stand-ins for WhatsApp share: the people, and what their phones show."""

from dataclasses import dataclass, field

from tests.support.gateway import eventually

SAM, MIA, VIC, STRANGER = (f"1555555{line}@s.whatsapp.net" for line in ("0100", "0101", "0102", "0177"))
PEOPLE = {
    "sam": {"role": "owner", "whatsapp": "+1 (555) 555-0100"},
    "mia": {"role": "member", "whatsapp": "1-555-555-0101"},
    "vic": {"role": "viewer", "whatsapp": "+15555550102"},
}


@dataclass
class Shown:
    """One message of ours."""

    id: str
    chat: str
    text: str = ""
    buttons: dict = field(default_factory=dict)
    """Each title with its id."""
    file: tuple | None = None
    kind: str = "text"
    edits: int = 0
    quotes: str = ""
    """The id of the message that it quotes."""
    lasts: int = 0
    """The seconds after which it disappears."""


class Phones:
    def __init__(self):
        self.shown = []

    def posts(self, chat=SAM):
        return [post for post in self.shown if post.chat == chat]

    def texts(self, chat=SAM):
        return [post.text for post in self.posts(chat)]

    def showing(self, text, chat=SAM):
        return [post for post in self.posts(chat) if text in post.text]

    async def shows(self, text, chat=SAM, times=1):
        """The newest message with that text, once there are that many."""
        try:
            await eventually(lambda: len(self.showing(text, chat)) >= times, timeout=30)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not {times} times in {self.texts(chat)}") from None
        return self.showing(text, chat)[-1]
