"""Acting on proposals. Checking out, sealing and landing are for the person's own `oxy`, so those give a command."""

import re
from collections.abc import Sequence
from functools import partial

from adapters.oxygenhub import issues, wire
from adapters.oxygenhub.cards import hand_over, quoted
from adapters.oxygenhub.client import ItemRef
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.proposals import ProposalView
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call
from gateway.contracts.errors import PatchbayError, Refused
from gateway.toolkit.editing import Comment, read_review
from gateway.toolkit.markdown import code, fence, paragraphs, plain
from gateway.toolkit.operations import Change, one_step
from gateway.toolkit.service import Missing
from gateway.toolkit.wording import count

_VERDICT = re.compile(
    r"[-—–]*(?:(?P<approve>approved?|lgtm)|(?P<request_changes>(?:request[\s_-]*)?changes)|(?P<comment>comment))"
    r"[.,:!]?(?:\s+|$)",
    re.IGNORECASE,
)


async def comment(hubs: Hubs, call: Call) -> Change:
    ref, text = hubs.ref(call)
    if not text:
        raise Refused(f"Add your comment: {code(f'!hub comment {ref.label} your words')}.")
    try:
        seen = await ProposalView.read(ref)
    except Missing:
        return await issues.comment(hubs, call)
    summary, on_lines = await _sorted_out(ref, text)

    async def do() -> Card:
        await _post_on_lines(seen, on_lines, summary)
        if summary:
            await ref.repo.send(wire.NEW_COMMENT, ref.number, body=summary)
        where = f"{count(len(on_lines), 'line')} of " if on_lines else ""
        is_astray = read_review(summary)[1]
        footer = "A path that it does not change went into the general comment" if is_astray else ""
        return Card(text=f"💬 Commented on {where}{seen.name}", footer=footer)

    return Change(paragraphs(f"Comment on {seen.name}?", quoted(text)), do)


async def review(hubs: Hubs, call: Call) -> Change:
    ref, text = hubs.ref(call)
    if not (found := _VERDICT.match(text)):
        raise Refused(f"Say `approve`, `changes` or `comment`, as in {code(f'!hub review {ref.label} approve')}.")
    verdict, text = str(found.lastgroup), text[found.end() :]
    if verdict != "approve" and not text:
        raise Refused(f"Add your words after {code(found[0])}.")
    seen = await _open(ref)
    head = seen.proposal.head
    summary, on_lines = await _sorted_out(ref, text)
    asking, done = {
        "approve": ("Approve", ""),
        "request_changes": ("Request changes to", "✋ Requested changes to"),
        "comment": ("Review", "💬 Reviewed"),
    }[verdict]

    async def do() -> Card:
        await _post_on_lines(seen, on_lines, summary)
        await ref.repo.send(wire.NEW_REVIEW, ref.number, verdict=verdict, body=summary, head=head or None)
        return _seal(seen) if verdict == "approve" else Card(text=f"{done} {seen.name}")

    return Change(paragraphs(f"{asking} {seen.name}{f', at {code(head[:8])}' if head else ''}?", quoted(text)), do)


async def set_draft(draft: bool, hubs: Hubs, call: Call) -> Card | Change:
    seen, state = await _open(hubs.ref(call)[0]), "a draft" if draft else "ready for review"
    if seen.proposal.draft == draft:
        return Card(text=f"{seen.ref.link()} is {state} already.")
    step = partial(seen.ref.repo.send, wire.EDIT_PROPOSAL, seen.ref.number, draft=draft)
    return one_step(f"Mark {seen.name} as {state}?", step, f"Now {state}: {seen.name}")


async def close(hubs: Hubs, call: Call) -> Change:
    seen = await _open(hubs.ref(call)[0])
    step = partial(seen.ref.repo.send, wire.EDIT_PROPOSAL, seen.ref.number, state="closed")
    return one_step(f"Close {seen.name} without landing it?", step, f"Closed {seen.name}", grave=True)


async def seal(hubs: Hubs, call: Call) -> Card:
    seen = await _open(hubs.ref(call)[0])
    if not seen.my_approval:
        raise Refused(f"Approve it first, with {code(f'!hub review {seen.ref.label} approve')}.")
    return _seal(seen) if seen.awaits_my_seal else Card(text=f"Your approval of {seen.ref.link()} is sealed already.")


async def land(hubs: Hubs, call: Call) -> Card:
    seen = await _open(hubs.ref(call)[0])
    if not seen.proposal.landable:
        blockers = (
            "; ".join(plain(blocker).rstrip(".") for blocker in seen.proposal.blockers) or "the hub gives no cause"
        )
        raise Refused(f"{seen.ref.link()} cannot land yet: {blockers}. See {code(f'!hub proposal {seen.ref.label}')}.")
    text = f"{seen.name}\n\nTo land it with your key, run this in your checkout:"
    return hand_over(text, ["oxy", "proposal", "land", seen.address])


async def checkout(hubs: Hubs, call: Call) -> Card:
    """Nothing says what `oxy` does to unsaved work, so it gets a new folder: `mkdir` fails on one that exists."""
    seen = await ProposalView.read(hubs.ref(call)[0])
    ref, head = seen.ref, seen.proposal.head
    if not re.fullmatch(r"[0-9A-Za-z]+", head):
        raise Refused(
            f"The hub names no head of {ref.link()} to check out. Read it with {code(f'!hub diff {ref.label}')}."
        )
    folder = f"proposal-{ref.number}-{ref.repo.path.partition('/')[2]}-{head[:8]}"
    text = f"{seen.name}\n\nTo check it out in a new folder, which leaves your own work alone, run:"
    steps = wire.checking_out(ref.repo.url, f"proposal/{ref.number}", head)
    return hand_over(text, ["mkdir", folder], ["cd", folder], *steps)


def _seal(seen: ProposalView) -> Card:
    text = f"✅ Approved, **pending seal**: {seen.name}\n\nTo seal it with your key, run this in your checkout:"
    return hand_over(text, ["oxy", "seal", "--proposal", seen.address])


async def _open(ref: ItemRef) -> ProposalView:
    seen = await ProposalView.read(ref)
    if seen.proposal.state != "open":
        raise Refused(f"{ref.link()} is {seen.proposal.state} already. See the open ones with `!hub proposals`.")
    return seen


async def _sorted_out(ref: ItemRef, text: str) -> tuple[str, list[Comment]]:
    """The general comment, and those on lines. `at 10:30: it failed` looks like one on a line, and names no file."""
    summary, comments = read_review(text)
    paths = {file.path for file in await ref.repo.all(wire.FILES, ref.number)} if comments else set()
    if not (on_lines := [each for each in comments if each.path in paths]):
        return text, []
    return paragraphs(summary, *(_typed(each) for each in comments if each.path not in paths)), on_lines


async def _post_on_lines(seen: ProposalView, comments: Sequence[Comment], summary: str) -> None:
    """Those that are there already are passed over, so a review that failed halfway can be sent again whole."""
    ref = seen.ref
    existing = await ref.repo.all(wire.COMMENTS, ref.number) if comments else []
    posted = {(each.path, each.line, each.body) for each in existing if each.author == seen.me}
    for index, each in enumerate(comments):
        try:
            if (each.path, each.line, each.text) not in posted:
                await ref.repo.send(wire.NEW_COMMENT, ref.number, body=each.text, path=each.path, line=each.line)
        except PatchbayError as error:
            left = fence(paragraphs(summary, *map(_typed, comments[index:])))
            progress = f"Posted {index} of {count(len(comments), 'comment')} on lines. This is still to send:"
            raise Refused(f"{error}\n\n{progress}\n{left}") from error


def _typed(comment: Comment) -> str:
    return f"{comment.path}:{comment.line}: {comment.text}".replace("\n", "\n  ")
