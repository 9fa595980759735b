"""Drops: text files shared by their address."""

import re
from collections import Counter
from pathlib import PurePosixPath
from textwrap import dedent

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, group, hand_over, listing
from adapters.oxygenhub.client import LARGEST_FILE, Hub
from adapters.oxygenhub.hubs import Hubs, choose, take_flag
from gateway.contracts.cards import Action, Card, Document, File, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.editing import read_selection
from gateway.toolkit.markdown import code, fence, paragraphs, plain
from gateway.toolkit.operations import Change
from gateway.toolkit.service import route
from gateway.toolkit.wording import count, dotted, first_argument, unquote

MAX_FILES = 50
"""Limit (oxygenhub): Files in a drop, which must also fit `limits.message_chars`."""
_BLOCK = re.compile(r"(?<!`)(`{3,}+)(?:([\w./+ -]*+)\n)?(.*?)(?<!`)\1(?!`)", re.DOTALL)
_ENDINGS = {"python": "py", "javascript": "js", "typescript": "ts", "rust": "rs", "shellscript": "sh", "bash": "sh"}
_ENDINGS |= {"markdown": "md", "ruby": "rb"} | {same: same for same in ("py", "js", "ts", "sh", "go", "c", "cpp")}
_ENDINGS |= {same: same for same in ("java", "json", "yaml", "toml", "html", "css", "sql", "diff")}


async def drops(hubs: Hubs, call: Call) -> Card:
    if call.text:
        hub, shown, _ = await named_drop(hubs, call)
        attached = [_file(each.name, each.content.encode()) for each in shown.files if each.content is not None]
        row = _row(hub, shown, is_mine=shown.owner in (None, await hub.me()))
        return Card(text=row.text, rows=row.rows, files=tuple(attached[:5]), actions=row.menu)

    async def read(hub: Hub) -> list[Row]:
        rows = [_row(hub, each) for each in await hub.all(wire.DROPS)]
        return group(plain(hub.name), rows) if len(hubs.all) > 1 else list(capped(rows))

    return await listing(
        hubs.all,
        read,
        "You have no drops. Make one with `!hub drop TITLE`, and the text below it.",
        "Read one with `!hub drops ID`",
    )


async def file(hubs: Hubs, call: Call) -> Card:
    hub, shown, name = await named_drop(hubs, call)
    inline = next((each.content for each in shown.files if each.name == name), None)
    return Card(
        files=(_file(name, await hub.file(wire.RAW_DROP, shown.id, name) if inline is None else inline.encode()),)
    )


async def drop(hubs: Hubs, call: Call) -> Change:
    if call.message.attachments:
        raise Refused("A drop cannot be made from attachments. Paste the text in a code block instead.")
    typed, files = _read(call.text)
    flag, typed = take_flag(typed, "public", "secret")
    prefix = re.match(r"(\w+):(?:\s+|$)", typed)
    named = [hub for hub in hubs.all if prefix and hub.name == prefix[1].lower()]
    title = unquote(typed[prefix.end() :] if prefix and named else typed)
    if not title and (selection := read_selection(call.text)[1]):
        title = selection.place
    check_files(files)
    hub, visibility = choose(call, named or hubs.all), flag or "secret"

    async def do() -> Card:
        contents = [{"name": name, "content": content} for name, content in files]
        made = await hub.get(wire.NEW_DROP, body={"title": title, "visibility": visibility, "files": contents})
        reach = "Anyone can find it" if visibility == "public" else "Anyone with the address can read it"
        footer = f"{reach}. Remove it with {code(f'!hub drops delete {hub.name}:{made.id}')}"
        return Card(text=f"Shared as a {visibility} drop: <{_url(hub, made.id)}>", footer=footer)

    question = f"Share this on {hub.label} as a **{visibility}** drop{title and f', titled {code(title)}'}?"
    shown = [f"{code(name)}\n{fence(content)}" for name, content in files]
    names = ", ".join(code(name) for name, _ in files)
    # A person has just seen what they typed, but not what an assistant wants to share.
    return Change(paragraphs(question, *(shown if call.by_agent else [names])), do, grave=visibility == "public")


async def clone(hubs: Hubs, call: Call) -> Card:
    hub, shown, _ = await named_drop(hubs, call)
    return hand_over(f"To clone {link(hub, shown)}, run:", ["oxy", "clone", _url(hub, shown.id)])


def _read(text: str) -> tuple[str, list[tuple[str, str]]]:
    """The heading, and the files: a selection, or each code block, or else all that follows the first line."""
    typed, selection = read_selection(text)
    if selection and "```" not in typed:
        name = PurePosixPath(selection.path.replace("\\", "/")).name
        is_untitled = name.startswith("Untitled-")
        return typed, [(_snippet(selection.language) if is_untitled else name, dedent(selection.text) + "\n")]
    heading, _, body = text.partition("\n")
    blocks = list(_BLOCK.finditer(text))
    if not blocks or "\n" in (around := _BLOCK.sub("", text).strip()):  # prose with code in it is one file
        return heading, [(_snippet("markdown" if blocks else ""), body.strip("\n") + "\n")]
    files = []
    for number, block in enumerate(blocks, 1):
        info, content = (block[2] or "").strip(), block[3]
        is_name = bool(re.fullmatch(r"(?:\w+ )?[\w./-]*\.\w+", info))
        if info and not is_name and info.lower() not in _ENDINGS:  # in chat, code often starts right after the ticks
            content = f"{block[2]}\n{content}"
        name = info.split()[-1] if is_name else _snippet(info, number if len(blocks) > 1 else 0)
        files.append((name, content.removesuffix("\n") + "\n"))
    return around, files


def _snippet(language: str, number: int = 0) -> str:
    return f"snippet{number or ''}.{_ENDINGS.get(language.lower(), 'txt')}"


def check_files(files: list[tuple[str, str]]) -> None:
    if not any(content.strip() for _, content in files):
        raise Refused("Add what to share: `!hub drop TITLE`, then the text on the next lines or in code blocks.")
    if len(files) > MAX_FILES:
        raise Refused(f"The limit is {MAX_FILES} files a drop, and this has {len(files)}. Split it.")
    uses = Counter(name for name, _ in files)
    for name, content in files:
        if len(content.encode()) > LARGEST_FILE:
            raise Refused(f"The limit is 1 MiB a file, and {code(name)} is larger. Split it.")
        if "\0" in content:
            raise Refused(f"A drop takes only text, and {code(name)} is not. Leave it out.")
        if uses[name] > 1:
            raise Refused(f"Two files are called {code(name)}. Rename one.")


async def named_drop(hubs: Hubs, call: Call) -> tuple[Hub, wire.Drop, str]:
    typed, rest = first_argument(call.text)
    if not typed:
        raise Refused("Add the drop's id or address. See `!hub drops`.")
    if "://" in typed:
        hub, path = hubs.at(typed.strip("<>"))
        id = path.removeprefix("drops/").strip("/")
    else:
        candidates, id = hubs.split(typed)
        hub = choose(call, candidates)
    return hub, await hub.get(wire.DROP, id), rest


def _file(name: str, content: bytes) -> File:
    return File(name=name.rpartition("/")[2], mime="text/plain", content=content)


def _url(hub: Hub, id: str) -> str:
    return hub.url + route("/drops/{}", id)


def link(hub: Hub, shown: wire.Drop) -> str:
    title = shown.title or next((each.name for each in shown.files), shown.id)
    return f"[{plain(title, 100)}]({_url(hub, shown.id)})"


def _row(hub: Hub, shown: wire.Drop, *, is_mine: bool = True) -> Row:
    def file_row(name: str) -> Row:
        save = f"hub drops save {key} {name}" if is_mine and name.isprintable() else ""
        return Row(text=code(name), document=Document(name=name, read=f"hub drops file {key} {name}", save=save))

    def action(label: str, verb: str, asks: str = "") -> Action:
        return Action(label=label, command=f"hub drops {verb} {key}", asks=asks)

    key = f"{hub.name}:{shown.id}"
    facts = (shown.visibility, count(shown.stars, "star") if shown.stars else "", "fork" if shown.fork else "")
    star = action("Unstar", "unstar") if shown.starred else action("Star", "star")
    reach = action("Make secret", "secret") if shown.visibility == "public" else action("Make public…", "public")
    own = (action("Change title…", "title", "The new title"), reach, action("Delete…", "delete"))
    return Row(
        text=dotted(link(hub, shown), code(shown.id), *facts),
        rows=tuple(file_row(each.name) for each in shown.files),
        menu=(action("Clone…", "clone"), star, *(own if is_mine else [action("Fork", "fork")])),
    )
