"""`patchbay setup whatsapp`."""

import secrets
from collections.abc import Mapping
from typing import Any

from adapters.whatsapp.checks import BadToken, try_app_secret, try_token
from adapters.whatsapp.cloud.subscription import Subscription
from adapters.whatsapp.cloud.webhook import PATH
from adapters.whatsapp.identities import identity, identity_at
from adapters.whatsapp.linked import linking
from adapters.whatsapp.linked.folder import DeviceFolder
from adapters.whatsapp.linked.process import spawn
from adapters.whatsapp.settings import CloudSettings, WhatsAppSettings
from gateway.contracts.checks import Finding
from gateway.contracts.errors import Refused
from gateway.contracts.guide import Guide
from gateway.contracts.settings import Settings
from gateway.toolkit import prompting

_WAYS = {
    "device": "Link a number, as WhatsApp Web does. It has groups, but breaks WhatsApp's terms: use a spare number",
    "cloud": "Meta's official API. It has no groups, and needs a Meta app, a business number and a public address",
}


def _ask(written: Mapping[str, Any], settings: Settings) -> dict[str, object]:
    cloud = written.get("cloud")
    if prompting.choose("Which way?", _WAYS, "cloud" if cloud else "device") == "cloud":
        return {"cloud": _ask_for_cloud(cloud if isinstance(cloud, Mapping) else {}, settings), "device_dir": None}
    if cloud and not prompting.confirm("That removes the Cloud API's settings and secrets. Go on?"):
        raise prompting.Skipped
    return {"cloud": None}


def _ask_for_cloud(written: Mapping[str, Any], settings: Settings) -> dict[str, object]:
    verify_token = written.get("verify_token") or secrets.token_urlsafe(24)
    kept = {key: written[key] for key in {"api_url"} & written.keys()}
    given: dict[str, object] = {"token": "-", "app_secret": "-", "verify_token": verify_token, "phone_number_id": "0"}

    def cloud(**pasted: str) -> CloudSettings:
        return prompting.valid(CloudSettings, kept | given | pasted)

    def token(pasted: str) -> None:
        prompting.try_out(_try_token_alone(cloud(token=pasted)))

    def number(typed: str) -> str:
        trial = cloud(phone_number_id=typed)
        try:
            prompting.try_out(try_token(trial))
        except Refused:
            raise Refused("That token opens no number with this ID. Copy it from the API Setup page.") from None
        return typed

    def app_secret(pasted: str) -> None:
        if pasted.startswith("EAA"):
            raise Refused("That is the access token. Paste the App secret, which is 32 letters and digits.")
        prompting.try_out(try_app_secret(cloud(app_secret=pasted)))

    prompting.say("At https://developers.facebook.com/apps, create an app with WhatsApp.")
    permissions = "`whatsapp_business_messaging` and `whatsapp_business_management`"
    prompting.say(f"In Business Settings, give a system user a permanent token with {permissions}.")
    given["token"] = prompting.ask_secret("Access token", written.get("token"), token)
    prompting.say("Under WhatsApp > API Setup, copy the Phone number ID.")
    given["phone_number_id"] = prompting.ask("Phone number ID", str(written.get("phone_number_id", "")), number)
    prompting.say("Under App settings > Basic, copy the App secret.")
    given["app_secret"] = prompting.ask_secret("App secret", written.get("app_secret"), app_secret)

    prompting.say("Once Patchbay runs, enter these under WhatsApp > Configuration, and subscribe to `messages`:")
    prompting.say(f"`{(settings.http.public_url or 'https://YOUR-ADDRESS').rstrip('/')}{PATH}`", "  Callback URL  ")
    prompting.say("the one that you have" if written.get("verify_token") else f"`{verify_token}`", "  Verify token  ")
    return given


async def _try_token_alone(cloud: CloudSettings) -> list[Finding]:
    """Meta judges the token before it looks for the number, which is not known yet."""
    try:
        await try_token(cloud)
    except BadToken:
        raise Refused("Meta refuses that token. Copy it again, and see that it has not expired.") from None
    except Refused:
        pass
    return []


def _finish(section: WhatsAppSettings, settings: Settings) -> None:
    if section.cloud:
        prompting.show(prompting.wait_for(Subscription(section.cloud).finding(mend=True)))
        return
    folder = DeviceFolder(section.device_folder(settings))
    if (account := folder.account()) and folder.has_keys():
        prompting.tell("ok", f"{identity_at(account.phone)} is linked.")
        if not prompting.confirm("Send a test message, and link again if it was logged out?"):
            return
    options = {"scan": "Scan a QR code with the phone", "type": "Type a code into the phone"}
    by_code = prompting.choose("How do you want to link it?", options, "scan") == "type"
    phone = prompting.ask("The number to link, with its country code", "", identity) if by_code else ""
    prompting.wait_for(linking.link(folder, folder.people().with_those_in(settings), phone, spawn))


def guide() -> Guide:
    return Guide("WhatsApp", "Prompt your agent, and answer what it asks, from WhatsApp.", _ask, _finish, is_chat=True)
