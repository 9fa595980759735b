"""Merging, and why GitHub would not."""

import re

from adapters.github import wire
from adapters.github.api import Api
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.toolkit import forge_values as say
from gateway.toolkit.forge_service import in_repo
from gateway.toolkit.markdown import plain
from gateway.toolkit.service import Rejected

LOOKS = 5
BLOCKED = "A rule of its base blocks it, such as a required approval or check. Meet that rule, then merge it."
_OBSTACLES = {"dirty": say.CONFLICTS, "behind": say.IS_BEHIND, "blocked": BLOCKED, "draft": say.IS_DRAFT}
_REASONS = {
    "approving review": say.NEEDS_APPROVAL,
    "requested changes": say.NEEDS_CHANGES,
    "status check": say.NEEDS_CHECKS,
    "draft": say.IS_DRAFT,
    "conflict": say.CONFLICTS,
    "not authorized": say.NO_RIGHT,
    "not accessible": say.NO_RIGHT,
    "merge queue": "Its base takes changes through a merge queue. Add it to the queue on GitHub.",
}
_WRONG_METHOD = re.compile(r"(merge commits|merges) are not allowed|must not contain merge commits|merge method", re.I)


async def merge(api: Api, repo: str, number: int, commit: str) -> None:
    await _require_no_obstacle(api, repo, number, commit)
    allowed = await api.get(wire.Repo, in_repo(repo))
    offered = {
        "merge": allowed.allow_merge_commit,
        "squash": allowed.allow_squash_merge,
        "rebase": allowed.allow_rebase_merge,
    }
    for method in filter(offered.get, offered):
        try:
            body = {"sha": commit, "merge_method": method}
            result = await api.read(wire.Merged, "PUT", in_repo(repo, "/pulls/{}/merge", number), body)
        except Rejected as error:
            status, words = error.response.status_code, api.words(error.response)
            if status == 405 and _WRONG_METHOD.search(words):  # a branch's rules can allow less than its repository
                continue
            raise _explained(status, words) from error
        if not result.merged:
            raise _explained(200, result.message)
        return
    raise Refused("The repository allows no way to merge into that base. Allow one in its settings on GitHub.")


async def _require_no_obstacle(api: Api, repo: str, number: int, commit: str) -> None:
    """For an administrator's token GitHub would pass over the branch's protection, unasked."""
    for look in range(LOOKS):
        await api.sleep(min(look, 1))
        pull = await api.get(wire.Pull, in_repo(repo, "/pulls/{}", number))
        if pull.state != "open":
            raise Refused(say.IS_MERGED if pull.merged_at else say.IS_CLOSED)
        if pull.head.sha != commit:
            raise Refused(say.HEAD_MOVED)
        if obstacle := _OBSTACLES.get("draft" if pull.draft else pull.mergeable_state):
            raise Refused(obstacle)
        if pull.mergeable is not None and pull.mergeable_state != "unknown":
            return
    raise Unavailable("GitHub is still working out whether it can be merged. Try again in a moment.", 2)


def _explained(status: int, words: str) -> PatchbayError:
    if status == 409:
        return Refused(say.HEAD_MOVED)
    if status == 404:  # it was just read, so this is how GitHub hides a lack of rights
        return Refused(say.NO_RIGHT)
    if "base branch was modified" in words.lower():
        return Unavailable("Its base moved at that moment, so nothing was merged. Try again.", 2)
    known = next((reason for sign, reason in _REASONS.items() if sign in words.lower()), "")
    return Refused(known or f"GitHub would not merge it: {plain(words, 300).rstrip('.')}. Look at it there.")
