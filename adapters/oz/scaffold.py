"""`!oz init`."""

import os
from functools import partial
from pathlib import Path

from adapters.oz.local import local_folder
from adapters.oz.skills import starter_files
from gateway.contracts.cards import Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code
from gateway.toolkit.operations import Change
from gateway.toolkit.wording import count, dotted, unquote


async def init(workspace: str, call: Call) -> Card | Change:
    folder = _folder(workspace, unquote(call.text))
    if not (missing := _missing_from(folder)):
        return Card(text=f"{code(str(folder))} has all of Oz's files already. Nothing was changed.")
    for name in missing:
        if not (folder / name).resolve().is_relative_to(folder):
            raise Refused(f"A link would put {code(name)} outside that folder. Remove the link, then try again.")
    question = f"Write {count(len(missing), 'skill and rules file')} for Oz in {code(str(folder))}?"
    return Change(question, partial(_write, folder, missing))


def _missing_from(folder: Path) -> dict[str, str]:
    return {name: text for name, text in starter_files().items() if not os.path.lexists(folder / name)}


def _folder(workspace: str, typed: str) -> Path:
    if not typed.isprintable():
        raise Refused("Give one folder, on one line.")
    if typed.startswith(("/", "~")):
        return local_folder(typed)
    root = local_folder(workspace or ".")
    if not (root / typed).resolve().is_relative_to(root):
        raise Refused(f"{code(typed)} is outside the workspace. Give its full path if you mean it.")
    return local_folder(root / typed)


async def _write(folder: Path, files: dict[str, str]) -> Card:
    for name, text in files.items():
        try:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            with (folder / name).open("x", encoding="utf-8") as file:
                file.write(text)
        except OSError as error:
            raise Refused(f"Cannot write {code(name)}: {error.strerror}. Mend that, then run this again.") from error
    kept = len(starter_files()) - len(files)
    return Card(
        text=f"Wrote {count(len(files), 'file')} in {code(str(folder))}.",
        rows=tuple(Row(text=code(name)) for name in files),
        footer=dotted(f"Kept {count(kept, 'existing file')}" if kept else "", "Try `!oz run --skill review PROMPT`"),
    )
