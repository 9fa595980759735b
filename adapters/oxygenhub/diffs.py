"""A proposal's changes: documents for an editor, and a unified diff for chat."""

import asyncio
from collections.abc import Sequence
from difflib import unified_diff
from io import StringIO

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped
from adapters.oxygenhub.client import ItemRef
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.threads import threads_in
from gateway.contracts.cards import Action, Card, Document, File, Remark, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, fence, paragraphs
from gateway.toolkit.wording import count, dotted, first_word, unquote

MAX_FILES = 30
"""Limit (oxygenhub): Files in a diff in chat."""
MAX_LINES = 10_000
"""Limit (oxygenhub): Lines in each of those files."""
LONGEST_INLINE = 2500


def file_rows(ref: ItemRef, files: Sequence[wire.ChangedFile], comments: Sequence[wire.Comment]) -> list[Row]:
    return [_row(ref, file, [comment for comment in comments if comment.path == file.path]) for file in files]


async def diff(hubs: Hubs, call: Call) -> Card:
    ref, wanted = hubs.ref(call)
    files, comments = await asyncio.gather(
        ref.repo.all(wire.FILES, ref.number), ref.repo.all(wire.COMMENTS, ref.number)
    )
    if wanted and not (files := [file for file in files if unquote(wanted).lower() in file.path.lower()]):
        raise Refused(
            f"{ref.link()} changes no {code(wanted, 80)}. See its files with {code(f'!hub diff {ref.label}')}."
        )
    patch = "".join(await asyncio.gather(*(_patch(ref, file) for file in files[:MAX_FILES])))
    lines = f"+{sum(file.added for file in files):,} −{sum(file.removed for file in files):,}"
    is_short = len(patch) <= LONGEST_INLINE
    return Card(
        text=paragraphs(
            f"{ref.link()}: {count(len(files), 'file')}, {lines}",
            f"These are the first {MAX_FILES}. Add a path to see others." if len(files) > MAX_FILES else "",
            fence(patch, "diff") if patch and is_short else "",
        ),
        rows=capped(file_rows(ref, files, comments), MAX_FILES),
        files=()
        if is_short
        else (File(name=f"proposal-{ref.number}.diff", mime="text/plain", content=patch.encode()),),
        actions=(Action(label="Comment…", command=f"hub comment {ref.key}", asks="Your comment"),),
        footer=f"Comment on a line with {code(f'!hub comment {ref.label} PATH:LINE: words')}",
    )


async def content(hubs: Hubs, call: Call) -> Card:
    ref, rest = hubs.ref(call)
    side, path = first_word(rest)
    if side not in ("base", "head"):
        raise Refused("Give the number, `base` or `head`, and the path.")
    return Card(files=(File(name=path.rpartition("/")[2], mime="text/plain", content=await _read(ref, side, path)),))


def _row(ref: ItemRef, file: wire.ChangedFile, comments: Sequence[wire.Comment]) -> Row:
    remarks = tuple(
        Remark(line=each.line, author=each.author, text=each.body + (" (resolved)" if each.resolved else ""))
        for each in comments
        if each.line
    )
    document = Document(
        name=file.path,
        read="" if file.kind == "deleted" else f"hub content {ref.key} head {file.path}",
        before="" if file.kind == "added" else f"hub content {ref.key} base {file.old_path or file.path}",
        review="" if file.kind == "deleted" else f"hub comment {ref.key}",
        remarks=remarks,
    )
    kind = {"modified": "", "renamed": f"was {code(file.old_path)}"}.get(file.kind, file.kind)
    size = "binary" if file.binary else f"+{file.added} −{file.removed}"
    text = dotted(f"{code(file.path)} {size}", kind, count(len(remarks), "comment") if remarks else "")
    threads = [thread for thread in threads_in(ref, comments) if thread.line]
    menu = tuple(action for thread in threads for action in thread.toggle(f"the thread on line {thread.line}"))
    return Row(text=text, document=None if file.binary else document, menu=menu)


async def _read(ref: ItemRef, side: str, path: str) -> bytes:
    segments = path.split("/")
    return await ref.repo.file(wire.CONTENT + "/{}" * len(segments), ref.number, side, *segments)


async def _patch(ref: ItemRef, file: wire.ChangedFile) -> str:
    async def side(name: str, path: str, exists: bool) -> tuple[str, list[str]]:
        text = (await _read(ref, name, path)).decode(errors="replace") if exists else ""
        return f"{'a' if name == 'base' else 'b'}/{path}" if exists else "/dev/null", StringIO(text).readlines()

    if file.binary:
        return f"# {file.path} is binary\n"
    try:
        old_name, old = await side("base", file.old_path or file.path, file.kind != "added")
        new_name, new = await side("head", file.path, file.kind != "deleted")
    except Refused as error:
        return f"# {file.path} is left out. {error}\n"
    if max(len(old), len(new)) > MAX_LINES:
        return f"# {file.path} is over the limit of {MAX_LINES:,} lines. Read it in an editor or on the hub.\n"
    lines = await asyncio.to_thread(list, unified_diff(old, new, old_name, new_name))
    return "".join(line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines)
