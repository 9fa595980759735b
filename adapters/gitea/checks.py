"""What `patchbay doctor` tries. It only reads."""

import os
from collections.abc import AsyncIterator

from adapters.gitea.api import LABEL
from adapters.gitea.forge import Gitea
from adapters.gitea.settings import GiteaSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.toolkit.forge_findings import about_the_token
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.service import Missing, Rejected

SCOPES = "`write:repository`, `read:issue`, `read:user` and `read:organization`"
_PROBES = {
    "read:user": "/user",
    "write:repository": "/repos/search",
    "read:issue": "/repos/issues/search",
    "read:organization": "/user/orgs",
}
"""Gitea does not tell a token's scopes, so each is tried. Whether it may also write shows only at a merge."""


async def findings(settings: GiteaSettings, _: Settings) -> AsyncIterator[Finding]:
    try:
        for finding in await try_token(settings):
            yield finding
    except PatchbayError as error:
        advice = " Check `gitea.url`." if isinstance(error, Unavailable) else ""
        yield Finding(LABEL, "fault", f"{error}{advice}")


async def try_token(settings: GiteaSettings) -> list[Finding]:
    token = settings.token.get_secret_value()
    gitea = Gitea(settings, Masker([token]))
    try:
        if lacking := [scope for scope, path in _PROBES.items() if not await _may_read(gitea, path)]:
            raise Refused(f"The token lacks {', '.join(map(code, lacking))}. Make one with {SCOPES}.")
        signed_in = Finding(LABEL, "ok", f"Signed in as {plain(await gitea.login())}.")
    except Missing:
        raise Refused(f"There is no Gitea at {code(settings.site)}. Give the address of its front page.") from None
    finally:
        await gitea.api.close()
    return [signed_in, *about_the_token(LABEL, settings.url, token, os.environ)]


async def _may_read(gitea: Gitea, path: str) -> bool:
    try:
        await gitea.api.call("GET", path, limit=1)
    except Rejected as error:
        if "required scope" not in gitea.api.words(error.response):
            raise
        return False
    return True
