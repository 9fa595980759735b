"""“Send to an agent”, in any message's menu. It works where the app is no member, so the answer comes in its DM."""

import asyncio
import time

from adapters.slack.api import Api, Json
from adapters.slack.blocks import modal, plain_text, sections, small_print, text_field
from adapters.slack.content import Reader, links_in
from adapters.slack.inbound import conversation
from adapters.slack.manifest import SHORTCUT
from bindings.store import DAY
from gateway.contracts.adapter import Host
from gateway.contracts.cards import Action
from gateway.contracts.channel import Inbound
from gateway.contracts.errors import PatchbayError
from gateway.toolkit.markdown import shorten

_TITLE, _TO, _WORDS = "Send to an agent", "to", "words"
_NEW_SESSION = Action(label="A new session", command="new")
_MOST_OPTIONS, _LONGEST_VALUE = 100, 150
_SECONDS = 2
"""The form must be opened within 3."""


class Shortcut:
    def __init__(self, api: Api, host: Host) -> None:
        self._api, self._host = api, host

    async def open_form(self, body: Json) -> None:
        try:
            async with asyncio.timeout(_SECONDS):
                view = await self._form(body)
        except (TimeoutError, PatchbayError) as error:
            view = modal(_TITLE, sections(str(error) or "That took too long. Try again."))
        await self._api.call("views.open", trigger_id=body["trigger_id"], view=view)

    async def message_from(self, body: Json) -> Inbound | None:
        """None if the form was left open for too long."""
        view = body["view"]
        if not (stored := await self._host.recall(view["private_metadata"])):
            return None
        picked, values = Inbound.from_json(stored), view["state"]["values"]
        to, words = values[_TO][_TO]["selected_option"]["value"], values[_WORDS][_WORDS].get("value") or ""
        is_new = to == _NEW_SESSION.command
        text = words if is_new else f"!{to} {words}"
        references = (*picked.references, *links_in(words))
        return picked.but(text=text.strip(), starts_session=is_new, references=references, at=time.time())

    async def _form(self, body: Json) -> Json:
        user, key = body["user"]["id"], f"shortcut:{body['trigger_id']}"
        dm = conversation((await self._api.call("conversations.open", users=user))["channel"]["id"])
        builders = (await self._host.view(user, dm, "builder choices")).actions
        reader, message = Reader(), body["message"]
        place = body["channel"].get("name", "")
        is_named = place and place not in ("directmessage", "privategroup") and not place.startswith("mpdm-")
        quote = reader.quote(message, how="forwarded", author=reader.author(message) + f" in #{place}" * bool(is_named))
        picked = Inbound(id=key, conversation=dm, sender=user, direct=True, addressed=True, pressed=True)
        picked = picked.but(quotes=(quote,), unread=tuple(reader.unread), references=tuple(reader.references))
        await self._host.remember(key, picked.to_json(), DAY)  # a form can carry only 3,000 characters

        choices = [_NEW_SESSION, *(each for each in builders if len(each.command) <= _LONGEST_VALUE)][:_MOST_OPTIONS]
        options = [{"text": plain_text(shorten(each.label, 75)), "value": each.command} for each in choices]
        select = {"type": "static_select", "action_id": _TO, "options": options, "initial_option": options[0]}
        fields: list[Json] = [
            {"type": "input", "block_id": _TO, "label": plain_text("To"), "element": select},
            text_field(_WORDS, "What should it do?") | {"optional": True},
            *small_print("The answer comes in your DM with Patchbay."),
        ]
        return modal(_TITLE, fields, SHORTCUT, key)


def too_old() -> Json:
    return {_WORDS: "This form was open for too long. Close it, and pick the message again."}
