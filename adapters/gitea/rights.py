"""Who can write to a repository.

Gitea's own answer is for the repository's administrators alone, and overlooks what a team grants. Anyone may ask who
can be assigned, which is everyone who can write, and also the members of teams that only read.
"""

from adapters.gitea import wire
from adapters.gitea.api import Api
from gateway.contracts.errors import Refused
from gateway.toolkit.forge_service import in_repo
from gateway.toolkit.markdown import code
from gateway.toolkit.service import Missing, Rejected, route

_WRITES = ("write", "admin", "owner")


async def can_write(api: Api, repo: str, login: str) -> bool:
    if not login:
        return False
    if by_name := await _was_given_the_right(api, repo, login):
        return True
    assignable = await api.read(tuple[wire.User, ...], "GET", in_repo(repo, "/assignees"))
    if login.lower() not in (user.login.lower() for user in assignable):
        return False
    teams = await _teams(api, repo)
    reading = [await _is_in(api, team, login) for team in teams if not _writes(team)]
    if all(answer is False for answer in reading):
        return True
    writing = [await _is_in(api, team, login) for team in teams if _writes(team)]
    if any(writing):
        return True
    if by_name is False and None not in writing:
        return False
    raise Refused(
        f"Gitea does not tell this token whether {code(login)} can write to {code(repo)}, since a team there only "
        "reads. Use the token of one of the organization's owners."
    )


async def _was_given_the_right(api: Api, repo: str, login: str) -> bool | None:
    """None if the token may not ask."""
    try:
        answer = await api.read(wire.Permission, "GET", in_repo(repo, "/collaborators/{}/permission", login))
    except Missing:  # no such user, or a bot
        return False
    except Rejected as error:
        if error.response.status_code != 403:
            raise
        return None
    return answer.permission in _WRITES


async def _teams(api: Api, repo: str) -> tuple[wire.Team, ...]:
    try:
        return await api.read(tuple[wire.Team, ...], "GET", in_repo(repo, "/teams"))
    except Rejected as error:
        if error.response.status_code != 405:  # it belongs to a person
            raise
        return ()


def _writes(team: wire.Team) -> bool:
    return team.permission in ("admin", "owner") or (team.units_map or {}).get("repo.code") in _WRITES


async def _is_in(api: Api, team: wire.Team, login: str) -> bool | None:
    """None if the team is hidden from the token."""
    if not await _finds(api, route("/teams/{}", team.id)):
        return None
    return await _finds(api, route("/teams/{}/members/{}", team.id, login))


async def _finds(api: Api, path: str) -> bool | None:
    try:
        await api.call("GET", path)
    except Rejected as error:
        return False if isinstance(error, Missing) else None
    return True
