"""Reading proposals."""

import asyncio
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from adapters.oxygenhub import wire
from adapters.oxygenhub.cards import capped, from_each, group, icon, listing, quoted, rows_card
from adapters.oxygenhub.client import Hub, ItemRef, Repo
from adapters.oxygenhub.diffs import file_rows
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.threads import threads_in
from bindings.ids import derive_id
from gateway.contracts.cards import Action, Card, Row
from gateway.contracts.commands import Call
from gateway.toolkit.markdown import code, paragraphs, plain
from gateway.toolkit.wording import dotted

GROUPS = ("Needing me", "Mine", "Others")
_SPELLINGS = {"needing me": 0, "needing-me": 0, "needing": 0, "me": 0, "mine": 1, "others": 2, "other": 2}
LATEST_COMMENTS = 10


@dataclass(frozen=True)
class ProposalView:
    """A proposal, as the token's owner sees it."""

    ref: ItemRef
    proposal: wire.Proposal
    me: str

    @classmethod
    async def read(cls, ref: ItemRef) -> "ProposalView":
        return cls(ref, await ref.proposal(), await ref.repo.hub.me())

    @property
    def name(self) -> str:
        return f"{self.ref.link()} {plain(self.proposal.title, 100)}"

    @property
    def version(self) -> str:
        """Of what would land, and where. A hub need not name a head."""
        shown = self.proposal
        return derive_id(shown.head, shown.target, *(change.hash for change in shown.changes))[:12]

    @property
    def pinned(self) -> str:
        """For a button that must act on this version alone."""
        return f"{self.ref.key}@{self.version}"

    @property
    def is_mine(self) -> bool:
        return self.proposal.author == self.me

    @property
    def my_approval(self) -> wire.Approval | None:
        return next((each for each in reversed(self.proposal.approvals) if each.user == self.me), None)

    @property
    def awaits_my_seal(self) -> bool:
        return self.my_approval is not None and not self.my_approval.sealed

    @property
    def failing(self) -> list[wire.Check]:
        return [check for check in self.proposal.checks if check.state in wire.FAILED]

    @property
    def group(self) -> str:
        return GROUPS[1 if self.is_mine else 2 if self.my_approval and self.my_approval.sealed else 0]

    @property
    def address(self) -> str:
        """As `oxy` takes it."""
        return self.ref.repo.hub.own(self.proposal.url) or self.ref.url()

    @property
    def chips(self) -> str:
        proposal = self.proposal
        flags = {"draft": proposal.draft, "conflicted": proposal.conflicted, "landable": proposal.landable}
        states = [name for name, is_set in (flags | {"pending seal": self.awaits_my_seal}).items() if is_set]
        tally = Counter(check.state for check in proposal.checks)
        checks = ", ".join(f"{number} {plain(state)}" for state, number in tally.items())
        return dotted(*(states if proposal.state == "open" else [proposal.state]), checks and f"checks: {checks}")


async def open_in(repo: Repo) -> list[ProposalView]:
    proposals, me = await repo.all(wire.PROPOSALS, state="open"), await repo.hub.me()
    return [ProposalView(ItemRef(repo, each.number), each, me) for each in proposals if each.state == "open"]


async def proposals(hubs: Hubs, call: Call) -> Card:
    text, titles = " ".join(call.text.split()), list(GROUPS)
    if spelling := next((each for each in _SPELLINGS if f" {each} " in f" {text.lower()} "), ""):
        text, titles = f" {text.lower()} ".replace(f" {spelling} ", " "), [GROUPS[_SPELLINGS[spelling]]]
    found, troubles = await from_each(hubs.scope(text), open_in)
    rows = [row for title in titles for row in group(title, [_row(seen) for seen in found if seen.group == title])]
    empty = f"No open proposals are under {titles[0]}." if spelling else "No proposals are open."
    return rows_card(rows, troubles, empty, "Read one with `!hub proposal N` or `!hub diff N`")


async def proposal(hubs: Hubs, call: Call) -> Card:
    ref, _ = hubs.ref(call)
    seen, comments = await asyncio.gather(ProposalView.read(ref), ref.repo.all(wire.COMMENTS, ref.number))
    shown = seen.proposal
    facts = dotted(plain(shown.author), f"{code(shown.source)} → {code(shown.target)}", seen.chips)
    threads = [Action(label="Threads", command=f"hub threads {ref.key}")] if threads_in(ref, comments) else []
    return Card(
        text=paragraphs(f"**{seen.name}**\n\n{facts}", quoted(shown.description, 1500)),
        rows=(*_facts(shown), *_comments(ref, comments)),
        actions=(Action(label="Diff", command=f"hub diff {ref.key}"), *_actions(seen), *threads),
    )


async def unfolded(hubs: Hubs, call: Call) -> Card:
    ref, _ = hubs.ref(call)
    seen, files, comments = await asyncio.gather(
        ProposalView.read(ref), ref.repo.all(wire.FILES, ref.number), ref.repo.all(wire.COMMENTS, ref.number)
    )
    about = [Row(text=plain(seen.proposal.description, 300))] if seen.proposal.description else []
    return Card(rows=(*about, *file_rows(ref, files, comments), *_facts(seen.proposal), *_comments(ref, comments)))


async def ready_to_land(hubs: Hubs, hub: Hub) -> list[tuple[ItemRef, str]]:
    found = await hub.all(wire.LANDABLE, landable="true")
    return [(ItemRef(hubs.repo(hub, each.repo), each.number), plain(each.title, 100)) for each in found]


async def landable(hubs: Hubs, _: Call) -> Card:
    def row(ref: ItemRef, title: str) -> Row:
        land = Action(label=f"Land {ref.label}…", command=f"hub land {ref.key}")
        return Row(text=f"{ref.link()} {title}", state="done", actions=(land,), more=f"hub unfold {ref.key}")

    async def read(hub: Hub) -> list[Row]:
        return list(capped([row(*each) for each in await ready_to_land(hubs, hub)]))

    return await listing(hubs.all, read, "Nothing is ready to land.", "`!hub land N` gives the command to run")


def _row(seen: ProposalView) -> Row:
    shown = seen.proposal
    return Row(
        text=dotted(seen.name, f"{plain(shown.author)} → {plain(shown.target)}", seen.chips),
        state="failed" if seen.failing else "warning" if shown.conflicted else "done" if shown.landable else "idle",
        actions=(Action(label=f"Show {seen.ref.label}", command=f"hub proposal {seen.ref.key}"),),
        menu=tuple(_actions(seen)),
        more=f"hub unfold {seen.ref.key}",
    )


def _actions(seen: ProposalView) -> Iterator[Action]:
    key, shown = seen.ref.key, seen.proposal
    yield Action(label="Comment…", command=f"hub comment {key}", asks="Your comment")
    if shown.state != "open":
        return
    if seen.awaits_my_seal:
        yield Action(label="Seal…", command=f"hub seal {seen.pinned}", style="primary")
    if shown.landable:
        yield Action(label="Land…", command=f"hub land {seen.pinned}", style="primary")
    if seen.is_mine:
        label, command = ("Ready for review", "ready") if shown.draft else ("Make draft", "draft")
        yield Action(label=label, command=f"hub {command} {key}")
        yield Action(label="Close…", command=f"hub close {key}")
    else:
        if not seen.my_approval:
            yield Action(label="Approve", command=f"hub review {seen.pinned} approve")
        yield Action(label="Request changes…", command=f"hub review {key} request-changes", asks="What should change?")
    yield Action(label="Check out…", command=f"hub checkout {key}")


def check_row(check: wire.Check) -> Row:
    return Row(text=dotted(f"{plain(check.name)}: {plain(check.state)}", plain(check.summary)), state=icon(check.state))


def _facts(shown: wire.Proposal) -> list[Row]:
    approvals = [
        Row(text=f"{plain(a.user)}: {'sealed' if a.sealed else 'pending seal'}", state="done" if a.sealed else "asking")
        for a in shown.approvals
    ]
    changes = [Row(text=dotted(change_line(change), plain(change.signature))) for change in shown.changes]
    return [
        *group("Blockers", [Row(text=plain(blocker), state="warning") for blocker in shown.blockers]),
        *group("Approvals", approvals),
        *group("Checks", [check_row(check) for check in shown.checks]),
        *group("Changes", changes, 10),
    ]


def change_line(change: wire.Change) -> str:
    subject = change.message.strip().partition("\n")[0]
    return f"{plain(subject)} ({code(change.hash[:8])})"


def _comments(ref: ItemRef, comments: list[wire.Comment]) -> list[Row]:
    general = [Row(text=f"{plain(each.author)}: {plain(each.body, 400)}") for each in comments if not each.path]
    is_cut = len(general) > LATEST_COMMENTS
    title = f"Latest {LATEST_COMMENTS} of {len(general)} comments" if is_cut else "Comments"
    threads = [thread.row() for thread in threads_in(ref, comments)]
    return [*group("Threads", threads, LATEST_COMMENTS), *group(title, general[-LATEST_COMMENTS:])]
