"""`patchbay setup gitea`."""

from collections.abc import Mapping
from typing import Any

from adapters.gitea.checks import SCOPES, try_token
from adapters.gitea.settings import GiteaSettings
from gateway.contracts.guide import Guide
from gateway.contracts.settings import Settings
from gateway.toolkit import prompting


def _ask(written: Mapping[str, Any], _: Settings) -> dict[str, object]:
    url = prompting.ask("Its address", str(written.get("url", "")), _site)
    prompting.say(f"At {url}/user/settings/applications, generate a token with {SCOPES}.")

    def check(token: str) -> None:
        prompting.try_out(try_token(prompting.valid(GiteaSettings, {"url": url, "token": token})))

    is_same_site = url == str(written.get("url", "")).rstrip("/")  # Enter must not send the old token to another
    return {"url": url, "token": prompting.ask_secret("Token", written.get("token") if is_same_site else "", check)}


def _site(typed: str) -> str:
    return prompting.valid(GiteaSettings, {"url": typed if "://" in typed else f"https://{typed}", "token": "x"}).site


def guide() -> Guide:
    return Guide("Gitea", "Follow your builders' pull requests on Gitea, and merge them from chat.", _ask)
