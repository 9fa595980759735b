"""Edits to one project. Each returns the new text, after reading it again to check that it says what was meant."""

from collections.abc import Callable, Iterable
from typing import Any

from bindings.projects.adding import read_title
from bindings.projects.entries import Entry, find_entries
from bindings.projects.errors import ListError, shown
from bindings.projects.fields import CHAT_KEYS, chat_key, items_of, read_chat, read_path, read_repo
from bindings.projects.lifecycle import STATUSES
from bindings.projects.model import ChatBinding, Problem, Project, listed_twice, no_such_project
from bindings.projects.nodes import Node
from bindings.projects.parsing import is_starter, read
from bindings.projects.spelling import keyword, read_id
from bindings.projects.splicing import EntryEditor, newline_of, quoted, scalar


def set_status(text: str, id: str, status: str) -> str:
    """Takes any status, so that a change from an unknown one can be undone. `read_status` checks what is typed."""
    written = keyword(status) if keyword(status) in STATUSES else status

    def change(draft: EntryEditor) -> None:
        draft.put(draft.entry, "status", scalar(written, like=draft.entry.fields.get("status")))

    return _edit(text, id, change, "status", keyword(status), follows=["written_status"])


def set_title(text: str, id: str, title: str) -> str:
    title = read_title(title)
    return _edit(text, id, lambda draft: draft.put(draft.entry, "title", quoted(title)), "title", title)


def set_file(text: str, id: str, kind: str, written: str) -> str:
    """One path under `files`. The others stay, also those that are null or cannot be used."""
    path = read_path(written)

    def change(draft: EntryEditor) -> None:
        files, pair = draft.entry.fields.get("files"), f"{kind}: {scalar(path)}"
        if files and files.kind == "mapping" and files.children:
            draft.put(files, kind, scalar(path, like=files.fields.get(kind)))
        elif files and (files.children or files.text):
            raise ListError("It holds something else, which would be lost.")
        else:
            draft.put(draft.entry, "files", f"{{{pair}}}" if draft.entry.style == "flow" else f"\n{pair}")

    wanted = _locate(text, read_id(id) or id)[1].files | {kind: path}
    return _edit(text, id, change, "files", wanted, follows=["folder", "category"])


def set_folder(text: str, id: str, folder: str) -> str:
    path = read_path(folder)
    if path == ".":
        raise ListError("A project needs a folder of its own, such as .ai/projects/web/search.")

    def change(draft: EntryEditor) -> None:
        draft.put(draft.entry, "folder", scalar(path, like=draft.entry.fields.get("folder")))

    return _edit(text, id, change, "folder", path, follows=["category"])


def set_repos(text: str, id: str, repos: Iterable[str]) -> str:
    names = list(dict.fromkeys(map(read_repo, repos)))

    def change(draft: EntryEditor) -> None:
        old = draft.entry.fields.get("repos")
        if not old or old.kind != "list" or not names:
            return draft.put(draft.entry, "repos", f"[{', '.join(map(scalar, names))}]")
        keep, added = [], names.copy()
        for item in old.children:
            keep.append(added[:1] == [item.text])
            added = added[keep[-1] :]
        return draft.change_items(old, keep, [scalar(name) for name in added])

    return _edit(text, id, change, "repos", tuple(names))


def forget_repos(text: str, id: str) -> str:
    return _edit(text, id, lambda draft: draft.remove("repos"), "repos", ())


def set_chats(text: str, id: str, chats: Iterable[ChatBinding]) -> str:
    """Bindings that stay keep their order, comments and unknown keys. One that cannot be read is left as it is."""
    wanted = {chat.place: chat for chat in chats}

    def change(draft: EntryEditor) -> None:
        keep, added = _update_chats(draft, wanted)
        key = chat_key(draft.entry)
        old = draft.entry.fields.get(key)
        if not any(keep) and not added:
            for key in CHAT_KEYS:
                draft.remove(key)
        elif old and ((old.kind == "list" and old.children) or any(keep)):
            if added and old.kind != "list":
                draft.wrap_in_list(old)
                old = draft.entry.fields[key]
            if added or not all(keep):
                draft.change_items(old, keep, [_chat_yaml(chat, flow=old.style == "flow") for chat in added])
        elif draft.entry.style == "flow":
            draft.put(draft.entry, key, f"[{', '.join(_chat_yaml(chat, flow=True) for chat in added)}]")
        elif len(added) == 1:
            draft.put(draft.entry, key, "\n" + _chat_yaml(added[0]))
        else:
            draft.put(draft.entry, key, "".join("\n- " + _chat_yaml(chat).replace("\n", "\n  ") for chat in added))

    return _edit(text, id, change, "chats", _in_order(wanted.values()))


def _update_chats(
    draft: EntryEditor, wanted: dict[tuple[str, str], ChatBinding]
) -> tuple[list[bool], list[ChatBinding]]:
    """Changes the bindings that stay. Returns whether each one does, and those that are new."""

    def items() -> list[Node]:
        return items_of(draft.entry.fields.get(chat_key(draft.entry)))

    keep, left = [], wanted.copy()
    for index, item in enumerate(items()):
        try:
            old = read_chat(item)
        except ListError:
            # Binding that chat again is how a person repairs it.
            channel = item.fields.get("channel_id")
            keep.append(item.kind == "mapping" and not any(channel and channel.text == id for _, id in wanted))
            continue
        new = left.pop(old.place, None)
        keep.append(new is not None)
        for name, value in new.model_dump().items() if new else ():
            if value != getattr(old, name):
                draft.put(items()[index], name, scalar(value, like=item.fields.get(name)))
    return keep, list(left.values())


def _chat_yaml(chat: ChatBinding, flow: bool = False) -> str:
    pairs = [
        f"{name}: {quoted(value) if name == 'channel_id' else scalar(value)}"
        for name, value in chat.model_dump(exclude_defaults=True).items()
    ]
    return "{" + ", ".join(pairs) + "}" if flow else "\n".join(pairs)


def _in_order(chats: Iterable[ChatBinding]) -> tuple[ChatBinding, ...]:
    return tuple(sorted(chats, key=lambda chat: chat.place))


def _edit(
    text: str, id: str, change: Callable[[EntryEditor], None], name: str, value: Any, follows: Iterable[str] = ()
) -> str:
    """`name` is the field of Project that must come to hold `value`. Only `follows` may change with it."""
    if not (number := read_id(id)):
        raise ListError(f"{shown(id)} is not a project's number. Use one such as 0014.")
    entry, before = _locate(text, number)
    if getattr(before, name) == value:
        return text
    draft = EntryEditor(entry.source, newline_of(text[entry.start :] if len(text) > entry.end else text))
    unsafe = ListError(f"The {name} of project {number} cannot be changed safely. Edit line {entry.line} by hand.")
    try:
        change(draft)
        edited = text[: entry.start] + draft.source + text[entry.end :]
        new_entry, after = _locate(edited, number)
    except ListError as error:
        raise unsafe from error
    expected = before.but(**{name: value}, **{other: getattr(after, other) for other in follows})
    if after != expected or new_entry.source != draft.source:
        raise unsafe
    return edited


def _locate(text: str, id: str) -> tuple[Entry, Project]:
    problems: list[Problem] = []
    found = [(entry, read(entry, problems)) for entry in find_entries(text) if entry.id == id]
    found = [(entry, project) for entry, project in found if not (project and is_starter(project))]
    if not found:
        raise ListError(no_such_project(id))
    if len(found) > 1:
        raise ListError(listed_twice(id, [entry.line for entry, _ in found]))
    entry, project = found[0]
    if not project:
        raise ListError(str(problems[-1]))
    return entry, project.but(chats=_in_order(project.chats))
