"""What `patchbay doctor` tries. It only reads."""

import os
from collections.abc import AsyncIterator

from adapters.github import wire
from adapters.github.allowance import RESERVE
from adapters.github.api import LABEL, Api
from adapters.github.settings import GitHubSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import PatchbayError, Refused, Unavailable
from gateway.contracts.settings import Settings
from gateway.toolkit.forge_findings import about_the_token
from gateway.toolkit.markdown import code, plain
from gateway.toolkit.masking import Masker
from gateway.toolkit.service import Missing

_USE_CLASSIC = "Use a classic token with the scope `repo`."


async def findings(settings: GitHubSettings, _: Settings) -> AsyncIterator[Finding]:
    try:
        for finding in await try_token(settings):
            yield finding
    except PatchbayError as error:
        advice = " Check `github.api_url`." if isinstance(error, Unavailable) and not error.retry_after else ""
        yield Finding(LABEL, "fault", f"{error}{advice}")


async def try_token(settings: GitHubSettings) -> list[Finding]:
    token = settings.token.get_secret_value()
    api = Api(settings, Masker([token]))
    try:
        response = await api.call("GET", "/user")
        login = api.parse(wire.User, response, "/user").login
    except Missing:
        raise Refused(f"There is no GitHub API at {code(api.url)}. Correct `github.api_url`.") from None
    finally:
        await api.close()
    limit, remaining, warnings = api.allowance.limit, api.allowance.remaining, []
    scopes = response.headers.get("x-oauth-scopes")
    if token.startswith("github_pat_"):
        warnings.append(f"A fine-grained token may be unable to read check runs. Then nothing is green. {_USE_CLASSIC}")
    elif scopes is not None and "repo" not in scopes.replace(",", " ").split():
        warnings.append(f"The token cannot see private repositories, and may be unable to merge. {_USE_CLASSIC}")
    if limit and remaining <= limit * RESERVE:
        warnings.append("Little is left of this hour's calls, so pull requests are not followed until it ends.")
    left = f" {remaining:,} of this hour's {limit:,} calls are left." if limit else ""
    return [
        Finding(LABEL, "ok", f"Signed in as {plain(login)}.{left}"),
        *(Finding(LABEL, "warning", text) for text in warnings),
        *about_the_token(LABEL, api.url, token, os.environ),
    ]
