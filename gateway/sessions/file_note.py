"""What an agent is told of a prompt's files, and which of them go inline. No I/O.

Whatever goes inline is sent to the model again with every later request, so each prompt has an allowance.
"""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from gateway.contracts.agent import Prompt
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused
from gateway.sessions.attachments import MEGABYTE
from gateway.toolkit.markdown import fence, paragraphs, shorten

PDF = "application/pdf"
EXCERPT = 2000
"""Characters from each end of a long text, for an agent that cannot open it."""
INLINE_CHARACTERS, INLINE_BYTES = 20_000, 2 * MEGABYTE
"""Limit (prompting, characters): Attached text that goes straight into one prompt.
Limit (prompting, bytes): Attached images that go straight into one prompt."""
ASSISTANT_CHARACTERS, ASSISTANT_BYTES = 60_000, 5 * MEGABYTE
"""Limit (assistant, characters): Attached text that it reads in one prompt.
Limit (assistant, bytes): Attached images and PDFs that it reads in one prompt."""
_START, _END = "[FILES]", "[/FILES]"
# Platforms label files as all sorts of things. An image that is cut short would fail the turn, so its end counts too.
_MEDIA = {
    "image/png": rb"\x89PNG\r\n\x1a\n.*IEND",
    "image/jpeg": rb"\xff\xd8\xff.*\xff\xd9",
    "image/gif": rb"GIF8[79]a.*\x00;",
    "image/webp": rb"RIFF....WEBPVP8",
    PDF: rb"%PDF-.*%%EOF",
}
_NOT_TEXT = re.compile(rb"[\x00-\x06\x0e-\x19\x1c-\x1f]")


@dataclass(frozen=True)
class Allowance:
    characters: int
    media_bytes: int
    is_all_it_gets: bool = False
    """The agent cannot open files, so it is also given PDFs, and the ends of a long text."""


WITH_A_DISK = Allowance(INLINE_CHARACTERS, INLINE_BYTES)
BY_PATH_BUT_TEXT = Allowance(INLINE_CHARACTERS, 0)
WITHOUT_A_DISK = Allowance(ASSISTANT_CHARACTERS, ASSISTANT_BYTES, is_all_it_gets=True)


@dataclass
class FileNote:
    text: str = ""
    inline: list[File] = field(default_factory=list)
    """Those that go beside the prompt. Text is in the note itself."""
    left_out: list[File] = field(default_factory=list)
    """Those that the model is not given whole."""


def file_note(
    heading: str, files: Sequence[File], paths: Sequence[str], allowance: Allowance, accept: Callable[[File], File]
) -> FileNote:
    """`paths` is empty if they are not saved."""
    note, lines = FileNote(), [_START, heading]
    characters, media_bytes = allowance.characters, allowance.media_bytes
    for file, path in zip(files, paths or [""] * len(files), strict=True):
        mime = next((mime for mime, shape in _MEDIA.items() if re.match(shape, file.content, re.DOTALL)), "")
        text = None if mime or _NOT_TEXT.search(file.content) else file.content.decode("utf-8-sig", errors="replace")
        line = f"- {_named(file, path)}: {len(file.content):,} bytes, {mime or _kind_of(text)}"
        may_attach = mime and len(file.content) <= media_bytes and (mime != PDF or allowance.is_all_it_gets)
        if text is not None and len(text) <= characters:
            characters -= len(text)
            lines.append(f"{line}. All of it:\n{fence(text)}" if text else line)
        elif may_attach and (accepted := _accepted(accept, file.but(mime=mime))):
            media_bytes -= len(file.content)
            note.inline.append(accepted)
            lines.append(f"{line}. It is attached.")
        else:
            note.left_out.append(file)
            lines.append(f"{line}. {_instead(text, allowance)}")
    note.text = "\n".join([*lines, _END])
    return note


def with_file_note(prompt: Prompt, note: str) -> Prompt:
    return prompt.but(text=paragraphs(prompt.text, note))


def without_note(prompt: str) -> str:
    """The person's own words, from what the agent has stored."""
    return re.sub(rf"(?s)(?:^|\n\n){re.escape(_START)}\n.*\n{re.escape(_END)}$", "", prompt)


def _kind_of(text: str | None) -> str:
    return "binary" if text is None else "text, with \ufffd for what is not UTF-8" if "\ufffd" in text else "text"


def _named(file: File, path: str) -> str:
    sent_as = json.dumps(shorten(file.name, 255), ensure_ascii=False)
    if not path:
        return sent_as
    return f"`{path}`" if path.endswith(f"/{file.name}") else f"`{path}` (sent as {sent_as})"


def _accepted(accept: Callable[[File], File], file: File) -> File | None:
    with suppress(Refused):
        return accept(file)
    return None


def _instead(text: str | None, allowance: Allowance) -> str:
    if not allowance.is_all_it_gets:
        return "Too long to show: search it, or read the parts that you need." if text else "Open it if you need it."
    if not text:
        return "You cannot open it."
    return f"You have only its start and its end:\n{fence(text[:EXCERPT])}\n{fence(text[EXCERPT:][-EXCERPT:])}"
