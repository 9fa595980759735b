"""Merging, and why Gitea would not."""

from adapters.gitea import wire
from adapters.gitea.api import Api
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.toolkit import forge_values as say
from gateway.toolkit.forge_service import in_repo
from gateway.toolkit.markdown import plain
from gateway.toolkit.service import Missing, Rejected

_REASONS = {
    "head out of date": say.HEAD_MOVED,
    "already merged": say.IS_MERGED,
    "work in progress": say.IS_DRAFT,
    "not allowed to merge pr": say.NO_RIGHT,
    "required scope": say.NO_RIGHT,
    "enough approvals": say.NEEDS_APPROVAL,
    "official review requests": say.NEEDS_APPROVAL,
    "requested changes": say.NEEDS_CHANGES,
    "status checks": say.NEEDS_CHECKS,
    "behind the base": say.IS_BEHIND,
    "conflict": say.CONFLICTS,
}


async def merge(api: Api, repo: str, number: int, commit: str) -> None:
    # Gitea looks at the head last, and at none if it is given none.
    pull = await api.read(wire.Pull, "GET", in_repo(repo, "/pulls/{}", number))
    if pull.state != "open":
        raise Refused(say.IS_MERGED if pull.merged else say.IS_CLOSED)
    if pull.head.sha != commit:
        raise Refused(say.HEAD_MOVED)
    method = _method(await api.read(wire.Repo, "GET", in_repo(repo)))
    body = {"Do": method, "head_commit_id": commit, "delete_branch_after_merge": False}
    try:
        await api.call("POST", in_repo(repo, "/pulls/{}/merge", number), body)
    except Missing:
        raise Refused(say.IS_CLOSED) from None
    except Rejected as error:
        raise _explained(api.words(error.response)) from error


def _method(repo: wire.Repo) -> str:
    """The default can be one that was switched off later."""
    offered = {
        "merge": repo.allow_merge_commits,
        "squash": repo.allow_squash_merge,
        "rebase": repo.allow_rebase,
        "rebase-merge": repo.allow_rebase_explicit,
        "fast-forward-only": repo.allow_fast_forward_only_merge,
    }
    if method := next((name for name in (repo.default_merge_style, *offered) if offered.get(name)), None):
        return method
    raise Refused("The repository allows no way to merge. Allow one in its settings on Gitea.")


def _explained(words: str) -> PatchbayError:
    if "try again later" in words.lower():  # it says so in both cases
        return Unavailable("Gitea is still checking it, or it conflicts with its base. Look again in a moment.", 2)
    known = next((reason for sign, reason in _REASONS.items() if sign in words.lower()), "")
    return Refused(known or f"Gitea would not merge it: {plain(words, 300).rstrip('.')}. Look at it there.")
