"""Gitea behind the contract for forges."""

from collections.abc import Sequence
from functools import partial

import httpx

from adapters.gitea import feedback, merging, rights, statuses, wire
from adapters.gitea.api import LABEL, Api
from adapters.gitea.settings import GiteaSettings
from gateway.contracts.adapter import Host, Offer
from gateway.contracts.errors import Refused
from gateway.contracts.forge import Check, Commit, Feedback, Forge, Listed, PullRequest
from gateway.toolkit.forge_service import in_repo
from gateway.toolkit.forge_values import activity, answered_at, link, updated_since
from gateway.toolkit.markdown import code
from gateway.toolkit.remotes import repo_on
from gateway.toolkit.service import Mask, Missing, Rejected


class Gitea(Forge):
    label = LABEL

    def __init__(self, settings: GiteaSettings, mask: Mask) -> None:
        self.api, self._site = Api(settings, mask), settings.site

    def repo_at(self, address: str) -> str:
        return repo_on(self._site, address)

    async def login(self) -> str:
        return (await self.api.read(wire.User, "GET", "/user")).login

    async def recent(self, repo: str, since: float) -> Sequence[Listed]:
        def listed(pulls: Sequence[wire.Pull] | None) -> list[Listed]:
            return [_listed(repo, pull) for pull in pulls or ()]

        path, query = in_repo(repo, "/pulls"), {"state": "all", "sort": "recentupdate"}
        try:
            return await updated_since(since, partial(self.api.page, tuple[wire.Pull, ...] | None, listed, path, query))
        except Missing:  # as an empty repository answers too, and one that takes no pull requests
            await self.api.call("GET", in_repo(repo))
            return []

    async def pull(self, repo: str, number: int) -> PullRequest:
        pull = self._pull(repo, await self.api.call("GET", in_repo(repo, "/pulls/{}", number)))
        if pull.conflicts and await self._has_all_of_its_base(repo, pull):
            return pull.but(conflicts=None)
        # Gitea gives the branch's tip as the head, also once that has moved on from what was merged.
        merged = await self.commits(repo, number) if pull.state == "merged" else ()
        return pull.but(head=merged[-1].id) if merged else pull

    async def checks(self, repo: str, ref: str) -> Sequence[Check]:
        return await statuses.read_checks(self.api, repo, ref)

    async def log(self, repo: str, check: Check) -> str:
        return await statuses.read_log(self.api, repo, check)

    async def feedback(self, repo: str, number: int) -> Sequence[Feedback]:
        return await feedback.read_feedback(self.api, repo, number)

    async def can_write(self, repo: str, login: str) -> bool:
        return await rights.can_write(self.api, repo, login)

    async def commits(self, repo: str, number: int) -> Sequence[Commit]:
        path = in_repo(repo, "/pulls/{}/commits", number)
        found = await self.api.all(wire.Commit, path, files=False, verification=False)
        return [Commit(id=each.sha, subject=each.commit.message.partition("\n")[0]) for each in reversed(found)]

    async def diff(self, repo: str, number: int) -> str:
        return await self.api.diff(in_repo(repo, "/pulls/{}.diff", number))

    async def open(self, repo: str, source: str, branch: str, base: str, title: str, text: str) -> PullRequest:
        head = branch if source == repo else f"{source.partition('/')[0]}:{branch}"
        path = in_repo(repo, "/pulls")
        try:
            made = await self.api.call("POST", path, {"head": head, "base": base, "title": title, "body": text})
        except Missing:
            await self.api.call("GET", in_repo(repo))
            raise Refused(f"Gitea cannot compare {code(head)} with {code(base)}. See that both are pushed.") from None
        except Rejected as error:
            # Asked for by its branches, Gitea may give an older one that is closed.
            for pull in await self.api.all(wire.Pull, path, state="open") if error.response.status_code == 409 else ():
                if (_listed(repo, pull).source, pull.head.label, pull.base.label) == (source, branch, base):
                    return await self.pull(repo, pull.number)
            raise
        return self._pull(repo, made)

    async def merge(self, repo: str, number: int, commit: str) -> None:
        await merging.merge(self.api, repo, number, commit)

    async def _has_all_of_its_base(self, repo: str, pull: PullRequest) -> bool:
        """It cannot conflict then, so Gitea is still checking it."""
        query = {"sha": f"refs/heads/{pull.base}", "not": pull.head, "limit": 1}
        query |= {"stat": False, "files": False, "verification": False}
        return not await self.api.read(tuple[wire.Commit, ...], "GET", in_repo(repo, "/commits"), **query)

    def _pull(self, repo: str, response: httpx.Response) -> PullRequest:
        pull = self.api.parse(wire.Pull, response, response.request.url.path)
        ended = pull.merged_at or pull.closed_at if pull.state != "open" else None
        return PullRequest(
            **dict(_listed(repo, pull)),
            title=pull.title,
            author=wire.login(pull.user),
            base=pull.base.label,
            head=pull.head.sha,
            is_draft=pull.draft,
            conflicts=None if pull.draft else pull.state == "open" and not pull.mergeable,  # no draft is mergeable
            files=pull.changed_files or 0,
            added=pull.additions or 0,
            removed=pull.deletions or 0,
            opened_at=pull.created_at.timestamp(),
            ended_at=ended.timestamp() if ended else 0,
            merged_by=wire.login(pull.merged_by),
            activity=activity(pull.updated_at.timestamp(), answered_at(response), pull.comments, pull.review_comments),
        )


def _listed(repo: str, pull: wire.Pull) -> Listed:
    fork = pull.head.repo.full_name.lower() if pull.head.repo else ""
    return Listed(
        number=pull.number,
        url=link(pull.html_url),
        state="merged" if pull.merged else "open" if pull.state == "open" else "closed",
        source=repo if pull.head.repo_id == pull.base.repo_id else fork,  # as it was asked for, though it be renamed
        branch=pull.head.label,
        updated_at=pull.updated_at.timestamp(),
    )


def offer(settings: GiteaSettings, host: Host) -> Offer:
    gitea = Gitea(settings, host.mask)
    return Offer(forges=[gitea], close=gitea.api.close)
