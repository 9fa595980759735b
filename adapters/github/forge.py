"""GitHub behind the contract for forges."""

from collections.abc import Sequence
from functools import partial
from urllib.parse import urlsplit

from adapters.github import feedback, merging, results, wire
from adapters.github.api import LABEL, Api
from adapters.github.settings import GitHubSettings, addresses
from gateway.contracts.adapter import Host, Offer
from gateway.contracts.errors import Refused
from gateway.contracts.forge import Check, Commit, Feedback, Forge, Listed, PullRequest
from gateway.toolkit.forge_service import in_repo
from gateway.toolkit.forge_values import activity, link, updated_since
from gateway.toolkit.markdown import code
from gateway.toolkit.remotes import repo_on
from gateway.toolkit.service import Missing, Rejected

MOST_COMMITS = 250
"""Limit (pull-requests): Commits that can be listed of one pull request on GitHub.
GitHub lists no more."""
_LATEST_FIRST = {"state": "all", "sort": "updated", "direction": "desc", "per_page": 50}  # each is about 20 KB


class GitHub(Forge):
    label = LABEL

    def __init__(self, settings: GitHubSettings, api: Api) -> None:
        self.api, self._site = api, addresses(settings.api_url)[1]

    def repo_at(self, address: str) -> str:
        is_public = urlsplit(self._site).hostname == "github.com"
        return repo_on(self._site, address, ("www.github.com", "ssh.github.com") if is_public else ())

    async def pace(self) -> None:
        while (delay := self.api.allowance.delay()) > 0.001:  # others may have used the room meanwhile
            await self.api.sleep(delay)

    async def login(self) -> str:
        return (await self.api.get(wire.User, "/user")).login

    async def recent(self, repo: str, since: float) -> Sequence[Listed]:
        def listed(pulls: Sequence[wire.Listed]) -> list[Listed]:
            return [_listed(repo, pull) for pull in pulls]

        read = partial(self.api.page, tuple[wire.Listed, ...], listed, in_repo(repo, "/pulls"), _LATEST_FIRST)
        return await updated_since(since, read)

    async def pull(self, repo: str, number: int) -> PullRequest:
        return _pull(repo, *await self.api.dated(wire.Pull, in_repo(repo, "/pulls/{}", number)))

    async def checks(self, repo: str, ref: str) -> Sequence[Check]:
        return await results.read_checks(self.api, repo, ref)

    async def log(self, repo: str, check: Check) -> str:
        return await results.read_log(self.api, repo, check)

    async def feedback(self, repo: str, number: int) -> Sequence[Feedback]:
        return await feedback.read_feedback(self.api, repo, number)

    async def can_write(self, repo: str, login: str) -> bool:
        if not login or login.endswith("[bot]"):
            return False
        try:
            answer = await self.api.get(wire.Permission, in_repo(repo, "/collaborators/{}/permission", login))
        except Missing:
            await self.api.get(wire.Repo, in_repo(repo))  # or it is the repository that is missing
            return False
        return answer.permission in ("write", "admin") and not (answer.user and answer.user.type == "Bot")

    async def commits(self, repo: str, number: int) -> Sequence[Commit]:
        path = in_repo(repo, "/pulls/{}", number)
        found = await self.api.all(wire.Commit, f"{path}/commits")
        if len(found) >= MOST_COMMITS and (await self.api.get(wire.Pull, path)).commits > len(found):
            raise Refused(f"It has more than the {MOST_COMMITS} commits that GitHub lists. Read them with git.")
        return [Commit(id=each.sha, subject=each.commit.message.partition("\n")[0]) for each in found]

    async def diff(self, repo: str, number: int) -> str:
        try:
            return await self.api.diff(in_repo(repo, "/pulls/{}", number), "application/vnd.github.diff")
        except Rejected as error:
            if error.response.status_code == 406:
                raise Refused("Its diff is too big for GitHub to give. Read it with git.") from error
            raise

    async def open(self, repo: str, source: str, branch: str, base: str, title: str, text: str) -> PullRequest:
        path, head = in_repo(repo, "/pulls"), f"{source.partition('/')[0]}:{branch}"
        body = {"head": branch} if source == repo else {"head": head, "head_repo": source}
        try:
            made = await self.api.read(wire.Pull, "POST", path, body | {"base": base, "title": title, "body": text})
        except Rejected as error:
            words = self.api.words(error.response)
            if "head is invalid" in words or "base is invalid" in words:
                advice = "See that both are pushed."
                raise Refused(f"GitHub cannot compare {code(body['head'])} with {code(base)}. {advice}") from error
            # Not by `head`, which needs the owner's present name.
            for pull in (
                await self.api.all(wire.Listed, path, state="open", base=base) if "already exists" in words else ()
            ):
                if (_listed(repo, pull).source, pull.head.ref) == (source, branch):
                    return await self.pull(repo, pull.number)
            raise
        return _pull(repo, made, made.updated_at.timestamp())

    async def merge(self, repo: str, number: int, commit: str) -> None:
        await merging.merge(self.api, repo, number, commit)


def _listed(repo: str, pull: wire.Listed) -> Listed:
    fork = pull.head.repo.full_name.lower() if pull.head.repo else ""
    return Listed(
        number=pull.number,
        url=link(pull.html_url),
        state="merged" if pull.merged_at else "open" if pull.state == "open" else "closed",
        source=repo if pull.head.repo == pull.base.repo else fork,  # as it was asked for, though it be renamed
        branch=pull.head.ref,
        updated_at=pull.updated_at.timestamp(),
    )


def _pull(repo: str, pull: wire.Pull, now: float) -> PullRequest:
    is_open = pull.state == "open"
    ended = None if is_open else pull.merged_at or pull.closed_at
    return PullRequest(
        **dict(_listed(repo, pull)),
        title=pull.title,
        author=wire.login(pull.user),
        base=pull.base.ref,
        head=pull.head.sha,
        is_draft=pull.draft,
        conflicts=is_open and (None if pull.mergeable is None else not pull.mergeable),
        files=pull.changed_files,
        added=pull.additions,
        removed=pull.deletions,
        opened_at=pull.created_at.timestamp(),
        ended_at=ended.timestamp() if ended else 0,
        merged_by=wire.login(pull.merged_by),
        activity=activity(pull.updated_at.timestamp(), now, pull.comments, pull.review_comments),
    )


def offer(settings: GitHubSettings, host: Host) -> Offer:
    api = Api(settings, host.mask)
    return Offer(forges=[GitHub(settings, api)], close=api.close)
