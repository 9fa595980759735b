"""`patchbay setup github`."""

import os
import shutil
from collections.abc import Callable, Mapping
from typing import Any
from urllib.parse import urlsplit

from pydantic import SecretStr

from adapters.github.checks import try_token
from adapters.github.settings import PUBLIC_API, GitHubSettings, addresses
from gateway.contracts.errors import Refused
from gateway.contracts.guide import Guide
from gateway.contracts.settings import Settings
from gateway.toolkit import children, prompting

PATIENCE = 60
"""A keychain may ask the person first."""


def _ask(written: Mapping[str, Any], _: Settings) -> dict[str, object]:
    before = str(written.get("api_url") or PUBLIC_API)
    api, site = prompting.ask("Its address", before.replace(PUBLIC_API, "github.com"), _addresses)
    current = written.get("token") if api == before.rstrip("/") else ""  # Enter must not send it to another host

    def check(token: str) -> None:
        prompting.try_out(try_token(prompting.valid(GitHubSettings, {"api_url": api, "token": token})))

    if not (token := _from_gh(urlsplit(site).netloc, check)):
        prompting.say(f"Make a classic token with the scope `repo` at {site}/settings/tokens/new?scopes=repo")
        token = prompting.ask_secret("Token", current, check)
    return {"token": token, "api_url": None if api == PUBLIC_API else api}


def _addresses(typed: str) -> tuple[str, str]:
    url = typed if "://" in typed else f"https://{typed}"
    return addresses(prompting.valid(GitHubSettings, {"api_url": url, "token": "x"}).api_url)


def _from_gh(host: str, check: Callable[[str], None]) -> SecretStr | None:
    if not (gh := shutil.which("gh")):
        return None

    def take(answer: str) -> SecretStr | None:
        if answer.lower() in ("n", "no"):
            return None
        if answer.lower() not in ("y", "yes"):
            raise Refused("Type y or n.")
        check(token := _token_of(gh, host))
        return SecretStr(token)

    prompting.say("Patchbay can keep a copy of the token that `gh` is logged in with. It then acts as you.")
    return prompting.ask("Use gh's login?", "n", take, hint="y/N")


def _token_of(gh: str, host: str) -> str:
    try:
        ran = children.run_in_foreground([gh, "auth", "token", "--hostname", host], env=os.environ, within=PATIENCE)
    except OSError as error:
        raise Refused("`gh auth token` did not finish. Answer n, and paste a token.") from error
    if ran.code or not ran.output.strip():
        raise Refused(f"`gh` has no login for {host}. Run `gh auth login`, or answer n and paste a token.")
    return ran.output.strip()


def guide() -> Guide:
    return Guide("GitHub", "Follow your builders' pull requests on GitHub, and merge them from chat.", _ask)
