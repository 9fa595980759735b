"""`patchbay setup slack`."""

from collections.abc import Coroutine, Mapping
from typing import Any

from pydantic import SecretStr

from adapters.slack.checks import try_app_token, try_bot_token
from adapters.slack.manifest import WEBHOOK_PATH, creation_link
from adapters.slack.settings import SlackSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused
from gateway.contracts.guide import Guide
from gateway.contracts.settings import Settings
from gateway.toolkit import prompting

_KINDS = {
    "xoxb-": "the bot token",
    "xapp-": "the app-level token",
    "xoxp-": "a user token",
    "xoxe": "a token that expires, which Patchbay cannot renew",
}


def _ask(written: Mapping[str, Any], settings: Settings) -> dict[str, object]:
    public_url = settings.http.public_url
    by_http = _wants_http(written, public_url)
    if not written.get("bot_token") or prompting.confirm("Create a new Slack app?"):
        prompting.say("Open this link, pick your workspace and press Create. The app's manifest is filled in.")
        prompting.offer_link(creation_link(public_url if by_http else None))
    trial = _SecretChecks({key: written[key] for key in {"api_url"} & written.keys()})

    prompting.say("Under Install App, install it in the workspace, and copy the Bot User OAuth Token.")
    bot_token = prompting.ask_secret("Bot token, xoxb-…", written.get("bot_token"), trial.bot_token)
    if by_http:
        prompting.say("Under Basic Information, copy the Signing Secret.")
        secret = prompting.ask_secret("Signing secret", written.get("signing_secret"), trial.signing_secret)
        prompting.say("Once Patchbay runs, have Slack verify the address under Event Subscriptions.")
        return {"bot_token": bot_token, "signing_secret": secret, "app_token": None}
    prompting.say("Under Basic Information > App-Level Tokens, generate one with the scope `connections:write`.")
    app_token = prompting.ask_secret("App-level token, xapp-…", written.get("app_token"), trial.app_token)
    return {"bot_token": bot_token, "app_token": app_token}


def _wants_http(written: Mapping[str, Any], public_url: str | None) -> bool:
    has_http = bool(written.get("signing_secret") and not written.get("app_token"))
    if not public_url:
        return has_http
    options = {
        "socket": "Patchbay calls Slack. It needs no open port",
        "http": f"Slack calls `{public_url.rstrip('/')}{WEBHOOK_PATH}`",
    }
    return prompting.choose("How should they connect?", options, "http" if has_http else "socket") == "http"


class _SecretChecks:
    """Each pasted value: first by its looks, then at Slack."""

    def __init__(self, kept: dict[str, object]) -> None:
        self._values = kept | {"bot_token": "xoxb-", "app_token": "xapp-"}

    def bot_token(self, pasted: str) -> None:
        _require("xoxb-", pasted)
        self._try(try_bot_token(self._with(bot_token=pasted)))

    def app_token(self, pasted: str) -> None:
        _require("xapp-", pasted)
        self._try(try_app_token(self._with(app_token=pasted), SecretStr(pasted)))

    def signing_secret(self, pasted: str) -> None:
        if kind := _kind_of(pasted):
            raise Refused(f"That is {kind}. Paste the Signing Secret, which is 32 letters and digits.")
        self._with(signing_secret=pasted)

    def _with(self, **pasted: str) -> SlackSettings:
        return prompting.valid(SlackSettings, self._values | pasted)

    def _try(self, trial: Coroutine[None, None, list[Finding]]) -> None:
        try:
            prompting.try_out(trial)
        except Refused as error:
            cause = str(error).partition(" Set it to")[0]  # the rest is advice for a gateway
            raise Refused(f"{cause} Copy it again, and see that it has not been revoked.") from None


def _kind_of(pasted: str) -> str:
    return next((kind for prefix, kind in _KINDS.items() if pasted.startswith(prefix)), "")


def _require(prefix: str, pasted: str) -> None:
    if not pasted.startswith(prefix):
        mistake = f"That is {kind}." if (kind := _kind_of(pasted)) else "That is not a Slack token."
        raise Refused(f"{mistake} Paste {_KINDS[prefix]}, which starts with {prefix}.")
    if pasted.count(prefix) > 1:
        raise Refused("That was pasted twice. Paste it once: it does not show as you do.")


def guide() -> Guide:
    return Guide("Slack", "Work with your agent in Slack's threads and direct messages.", _ask, is_chat=True)
