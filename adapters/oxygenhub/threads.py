"""A proposal's review threads: showing them, and resolving them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped
from adapters.oxygenhub.client import ItemRef
from adapters.oxygenhub.hubs import Hubs
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.contracts.errors import Refused
from gateway.toolkit.markdown import code, paragraphs, plain, shorten
from gateway.toolkit.operations import Change, was_shown
from gateway.toolkit.wording import dotted, unquote

LATEST_REPLIES = 5


@dataclass(frozen=True)
class Thread:
    ref: ItemRef
    comments: tuple[wire.Comment, ...]

    @property
    def path(self) -> str:
        return self.comments[0].path

    @property
    def line(self) -> int | None:
        return self.comments[0].line

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path

    @property
    def name(self) -> str:
        return code(self.place) + ("" if self.line else " (outdated)")

    @property
    def is_resolved(self) -> bool:
        return all(comment.resolved for comment in self.comments)

    def toggle(self, label: str = "") -> Iterator[Action]:
        """It names the last comment that was shown, so that it resolves nothing which was written later."""
        verb = "Unresolve" if self.is_resolved else "Resolve"
        if id := self.comments[-1].id:
            yield Action(label=f"{verb} {label}".strip(), command=f"hub {verb.lower()} {self.ref.key} {id}")

    def row(self, *, with_button: bool = False) -> Row:
        first, *replies = self.comments
        said = f"{plain(first.author)} on {self.name}: {plain(first.body, 400)}"
        shown = [Row(text=f"{plain(each.author)}: {plain(each.body, 400)}") for each in replies[-LATEST_REPLIES:]]
        earlier = [Row(text=f"{len(replies) - len(shown)} earlier, on the hub")] if len(replies) > len(shown) else []
        reply = Action(label="Reply…", command=f"hub comment {self.ref.key} {self.place}:", asks="Your reply")
        return Row(
            text=dotted(said, "resolved" if self.is_resolved else ""),
            state="done" if self.is_resolved else "idle",
            rows=(*earlier, *shown),
            actions=tuple(self.toggle(shorten(self.place.rpartition("/")[2], 40))) if with_button else (),
            menu=(*([] if with_button else self.toggle()), *([reply] if self.line else [])),
        )


def threads_in(ref: ItemRef, comments: Sequence[wire.Comment]) -> list[Thread]:
    """The open ones first. Nothing tells which outdated comments belong together, so each stands alone."""
    by_place: dict[object, list[wire.Comment]] = {}
    for index, comment in enumerate(comments):
        if comment.path:
            by_place.setdefault((comment.path, comment.line) if comment.line else index, []).append(comment)
    return sorted((Thread(ref, tuple(each)) for each in by_place.values()), key=lambda thread: thread.is_resolved)


async def threads(hubs: Hubs, call: Call) -> Card:
    ref, _ = hubs.ref(call)
    if not (found := await _read(ref)):
        return Card(text=f"{ref.link()} has no threads.")
    return _choice(f"Threads on {ref.link()}:", found)


async def set_resolved(resolved: bool, hubs: Hubs, call: Call) -> Card | Change:
    ref, typed = hubs.ref(call)
    verb, state = ("Resolve", "resolved") if resolved else ("Unresolve", "open")
    everything = await _read(ref)
    by_id = [thread for thread in everything if typed in (comment.id for comment in thread.comments)]
    named = by_id or [thread for thread in everything if _is_at(thread, unquote(typed).rstrip(":.,"))]
    if not named:
        if typed and not was_shown(call):
            see = code(f"!hub threads {ref.label}")
            raise Refused(f"{ref.link()} has no thread at {code(typed, 80)}. See them with {see}.")
        return Card(text=f"That thread is gone from {ref.link()}." if typed else f"{ref.link()} has no threads.")
    if not (left := [thread for thread in named if thread.is_resolved != resolved]):
        which = f"The thread on {named[0].name}" if len(named) == 1 else f"Each such thread of {ref.link()}"
        return Card(text=f"{which} is {state} already.")
    if len(left) > 1:
        return _choice(f"{verb} which thread of {ref.link()}?", left)
    [thread] = left
    if resolved and by_id and thread.comments[-1].id != typed:
        return _choice("⚠️ Someone has replied since, so the thread stays open. This is it now:", left)
    if not all(comment.id for comment in thread.comments):
        raise Refused(f"The hub gives these comments no `id`. {verb} the thread on its page, {ref.link()}.")

    async def do() -> Card:
        for comment in thread.comments:
            if comment.resolved != resolved:
                await ref.repo.send(wire.EDIT_COMMENT, ref.number, comment.id, resolved=resolved)
        return Card(text=f"The thread on {thread.name} of {ref.link()} is {state} now.")

    return Change(paragraphs(f"{verb} this thread of {ref.link()}?", thread.row().text), do)


async def _read(ref: ItemRef) -> list[Thread]:
    return threads_in(ref, await ref.repo.all(wire.COMMENTS, ref.number))


def _is_at(thread: Thread, typed: str) -> bool:
    """A path's end will do, with or without the line."""
    return not typed or any(f"/{name}".lower().endswith(f"/{typed.lower()}") for name in (thread.place, thread.path))


def _choice(text: str, found: Sequence[Thread]) -> Card:
    return Card(text=text, rows=capped([thread.row(with_button=True) for thread in found]))
