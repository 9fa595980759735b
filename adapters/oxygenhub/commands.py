"""`!hub`. A token acts as the person who made it, so all of these are for owners."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import TypeVar

from adapters.oxygenhub import (
    diffs,
    diffusion,
    digest,
    drop_edits,
    drops,
    flow,
    inbox,
    issues,
    jobs,
    proposals,
    releases,
    repos,
    reviews,
    threads,
)
from adapters.oxygenhub.hubs import Hubs
from adapters.oxygenhub.versions import Plan, commenting, deciding, reading
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Card
from gateway.contracts.commands import Call, Command
from gateway.contracts.errors import Refused
from gateway.toolkit.operations import Change, family, operation
from gateway.toolkit.service import Rejected

T = TypeVar("T")
_SCOPES = "`repo:read`, `repo:write`, `proposals:write`, `issues:write` and `user:read`"
_ADVICE = {
    401: "Put a new token in the settings, and restart Patchbay.",
    403: f"If the token lacks one of {_SCOPES}, put a new one in the settings, and restart Patchbay.",
    404: "Check the name or number.",
}
_NUMBERED = re.compile(r"/(?:proposals|issues)/[0-9]")
_OTHER_KIND = "A proposal is read with `!hub proposal N`, and an issue with `!hub issue N`."


def commands(host: Host, hubs: Hubs) -> list[Command]:
    def row(name: str, usage: str, summary: str, plan: Plan, view: str = "", **more: object) -> Command:
        title = view and f"OxygenHub: {view}"
        return operation(
            host, f"hub {name}".strip(), usage, summary, partial(_with_advice, plan, hubs), "owner", view=title, **more
        )

    approve, reject = partial(jobs.decide, "approve", host), partial(jobs.decide, "reject", host)
    shows, decides = partial(partial, reading, host), partial(partial, deciding, host)
    comment = partial(commenting, host, reviews.comment)
    read = partial(row, reads=True)
    share, report = "Share as a Drop", "New Issue from Selection"
    table = [
        row("proposals", "[REPO] [needing me|mine|others]", "List open proposals", proposals.proposals, "Proposals"),
        read("proposal", "N", "Show a proposal, with its checks, approvals and comments", shows(proposals.proposal)),
        read("diff", "N [PATH]", "Show what a proposal changes", shows(diffs.diff)),
        read("checkout", "N", "Show the oxy commands that check a proposal out", shows(reviews.checkout)),
        read("threads", "N", "List a proposal's review threads", threads.threads),
        row("resolve", "N [PATH[:LINE]]", "Resolve a review thread", partial(threads.set_resolved, True)),
        row("unresolve", "N [PATH[:LINE]]", "Open a resolved thread again", partial(threads.set_resolved, False)),
        row("comment", "N [PATH:LINE:] TEXT", "Comment on a proposal, a line of it, or an issue", comment),
        row("review", "N approve|changes|comment [TEXT]", "Review a proposal", decides(reviews.review)),
        row("ready", "N", "Mark a draft as ready for review", partial(reviews.set_draft, False)),
        row("draft", "N", "Turn a proposal into a draft", partial(reviews.set_draft, True)),
        row("close", "N", "Close a proposal without landing it", reviews.close),
        row("landable", "", "List the proposals that you could land now", proposals.landable, "Ready to Land"),
        row("seal", "N", "Show the oxy command that seals your approval", decides(reviews.seal)),
        row("land", "N", "Show the oxy command that lands a proposal", decides(reviews.land)),
        row("issues", "[REPO]", "List open issues, yours first", issues.issues, "Issues"),
        read("issue", "N", "Show an issue and its timeline", issues.issue),
        row("issue new", "[REPO] TITLE", "Open an issue. Further lines are its text", issues.new, selection=report),
        row("issue comment", "N TEXT", "Comment on an issue", issues.comment),
        row("issue close", "N [COMMENT]", "Close an issue", partial(issues.set_state, "closed")),
        row("issue reopen", "N [COMMENT]", "Reopen an issue", partial(issues.set_state, "open")),
        row("issue assign", "N [PEOPLE|nobody]", "Assign an issue, to you unless you name others", issues.assign),
        row("notifications", "", "List unread notifications", inbox.notifications, "Notifications"),
        row("notifications read", "[N]", "Mark all read, or those about a proposal or issue", inbox.mark_read),
        row("tests", "[N | [REPO] [BOOKMARK]]", "Show the newest test report", flow.tests, "Tests"),
        row("runs", "[REPO]", "List runs and their jobs", flow.runs, "Flow"),
        # Deciding a job answers a request, which no assistant may do.
        row("job approve", "[REPO] [RUN] JOB", "Let a waiting job run", approve, tool=False),
        row("job reject", "[REPO] [RUN] JOB", "Reject a waiting job, which fails its run", reject, tool=False),
        row("expedite", "[REPO] RUN WHY", "Hurry a run", flow.expedite),
        row("cancel", "[REPO] RUN", "Cancel a run", partial(flow.cancel, host)),
        row("releases", "[REPO]", "List releases and their assets", releases.releases, "Releases"),
        read("trust", "[REPO] [TAG]", "Show a release's trust report", releases.trust),
        row("release", "[REPO] [TAG] [--pre|--full] [TITLE]", "Release a tag, with generated notes", releases.release),
        row("diffusion", "[REPO]", "Show what a repository pins, and what pins it", diffusion.diffusion, "Diffusion"),
        row("drops", "[ID]", "List your drops, or show one", drops.drops, "Drops"),
        read("drops clone", "ID", "Show the oxy command that clones a drop", drops.clone),
        row("drops title", "ID TITLE", "Change a drop's title", drop_edits.retitle),
        row("drops save", "ID NAME", "Add or replace a drop's file, with the lines below", drop_edits.save, tool=False),
        row("drops public", "ID", "Let anyone find a drop", partial(drop_edits.set_visibility, "public")),
        row("drops secret", "ID", "Unlist a drop", partial(drop_edits.set_visibility, "secret")),
        row("drops star", "ID", "Star a drop", partial(drop_edits.set_star, True)),
        row("drops unstar", "ID", "Take your star off a drop", partial(drop_edits.set_star, False)),
        row("drops fork", "ID", "Make your own copy of a drop", drop_edits.fork),
        row("drops delete", "ID", "Delete a drop and its history", drop_edits.delete),
        row("drop", "[--public] [TITLE]", "Share the lines or code blocks that follow", drops.drop, selection=share),
        row("repo new", "[OWNER/]NAME [--public] [DESCRIPTION]", "Create a repository", repos.new),
        row("repo start", "REPO", "Have the hub's assistant write a new repository's first files", repos.start),
        row("unfold", "N", "A proposal's files and facts", proposals.unfolded, hidden=True),
        row("content", "N base|head PATH", "One side of a changed file", shows(diffs.content), hidden=True),
        row("cases", "REPO REPORT SUITE [CASE]", "A suite's tests, or the output of one", flow.cases, hidden=True),
        row("drops file", "ID NAME", "One file of a drop", drops.file, hidden=True),
    ]
    return family(read("", "", "Show what needs you on OxygenHub", digest.overview), table)


async def _with_advice(plan: Plan, hubs: Hubs, call: Call) -> Card | Change:
    planned = await _advising(partial(plan, hubs, call))
    return replace(planned, do=partial(_advising, planned.do)) if isinstance(planned, Change) else planned


async def _advising(step: Callable[[], Awaitable[T]]) -> T:
    try:
        return await step()
    except Rejected as error:
        status, path = error.response.status_code, error.response.url.path
        other_kind = _OTHER_KIND if status == 404 and _NUMBERED.search(path) else ""
        raise Refused(f"{error}\n\n{_ADVICE.get(status, '')} {other_kind}".strip()) from error
