"""A prompt and its files, as the blocks that an agent takes."""

import base64
from collections.abc import Sequence

from adapters.acp.abilities import COMMANDS_WITHIN
from adapters.acp.line import Line
from adapters.acp.opening import brief_of
from adapters.acp.rpc import Json, request, text_block
from adapters.acp.tape import Tape
from bindings.sessions import Session
from gateway.contracts.agent import Prompt
from gateway.contracts.cards import File
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code
from gateway.toolkit.wording import dotted

_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_COMPACT = ("compact", "compress")
_STARTS_A_COMMAND = ("/", "$")


def accept(label: str, file: File) -> File:
    """One of a type that the provider rejects would break every later turn too."""
    if file.mime not in (*_IMAGES, "text/plain"):
        raise Refused(f"{label} cannot show {code(file.name)} to a model.")
    return file


def as_words(text: str) -> Json:
    """The protocol has no other way to run a command than a prompt that starts like one."""
    return text_block(f"A message for you: {text}" if text.lstrip().startswith(_STARTS_A_COMMAND) else text)


async def batch(label: str, line: Line, session: Session, prompt: Prompt, files: Sequence[File]) -> list[Json]:
    """The request, with what a later gateway must know of it."""
    tape, note = line.tape, Json(is_command=prompt.kind != "text")
    if prompt.kind == "compact":
        await line.until(lambda: tape.menu.commands is not None, within=COMMANDS_WITHIN)
        note["if_silent"] = "The session is compacted."
    if tape.purpose.keep_running:
        note["processes_before"] = line.birth_of_the_youngest()
    blocks, left_out = _blocks(label, tape, session, prompt, files)
    note["remark"] = dotted("" if tape.work else tape.purpose.remark, left_out)
    stale = [pending.dismissal() for pending in tape.pending.values()]  # asked while no turn ran
    return [request(prompt.id, "session/prompt", {"sessionId": tape.purpose.remote, "prompt": blocks}), note, *stale]


def _blocks(label: str, tape: Tape, session: Session, prompt: Prompt, files: Sequence[File]) -> tuple[list[Json], str]:
    """Also says what had to be left out."""
    if prompt.kind == "compact":
        if not (name := next((each.name for each in tape.menu.commands or () if each.name in _COMPACT), "")):
            raise Refused(f"{label} cannot be told to compact. For a fresh start, use `!new`.")
        return [text_block(f"/{name}")], ""
    if prompt.kind == "command":
        content = [text_block(f"/{prompt.text}")]
    else:
        brief = "" if tape.abilities.takes_a_brief else brief_of(session)
        content = [text_block(f"<instructions>\n{brief}\n</instructions>\n\n")] if brief else []
        content += [as_words(prompt.text)] if prompt.text else []
    unseen = [file for file in files if file.mime in _IMAGES and not tape.abilities.sees_images]
    content += [_block(file) for file in files if file not in unseen]
    return content, f"{label} cannot look at images, so it got only their paths" if unseen else ""


def _block(file: File) -> Json:
    if file.mime in _IMAGES:
        return {"type": "image", "mimeType": file.mime, "data": base64.b64encode(file.content).decode()}
    return text_block(f"\n\nThe file {file.name}:\n{file.content.decode(errors='replace')}")
