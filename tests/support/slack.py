"""A loopback Slack for the real client to talk to. Tests act in it as people do, and read what the bot posted."""

import asyncio

from aiohttp import web

from adapters.slack.manifest import manifest
from tests.support.slack_api import APP_TOKEN, BOT_TOKEN, KINDS, Fault, WebApi
from tests.support.slack_composer import forward
from tests.support.slack_delivery import SIGNING_SECRET, Delivery
from tests.support.slack_workspace import BOT_USER, TEAM, Message, Workspace


class FakeSlack(Delivery):
    """Set `webhook` to the app's URL for HTTP mode. Channels whose id starts with D are DMs.

    `on_ack()` and `on_post()` are called at that instant: see `acks[-1]` and `workspace.messages[-1]` for the cause.
    """

    def __init__(self):
        self.workspace = Workspace()
        super().__init__(self.workspace)
        self.api = WebApi(self.workspace)
        self.api.on_post = lambda: self.on_post and self.on_post()
        self.on_post = None
        self.ephemerals = self.workspace.ephemerals
        self.until = self.workspace.until
        self._deliveries = []

    async def start(self):
        app = web.Application(client_max_size=2**26)
        app.add_routes([*self.api.routes(), web.get("/socket", self.serve_socket)])
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0).start()
        self.api.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}"

    async def close(self):
        for delivery in self._deliveries:
            delivery.cancel()
        await asyncio.gather(*self._deliveries, return_exceptions=True)
        for fault in self.api.faults:
            fault.release()
        self.cut_sockets()
        await self._runner.cleanup()

    @property
    def settings(self):
        return {"bot_token": BOT_TOKEN, "app_token": APP_TOKEN, "api_url": f"{self.api.url}/api/"}

    @property
    def http_settings(self):
        return {"bot_token": BOT_TOKEN, "signing_secret": SIGNING_SECRET, "api_url": f"{self.api.url}/api/"}

    async def connected(self):
        await self.until(lambda: self.calls("auth.test") if self.webhook else self.sockets)

    async def drop_socket(self):
        self.cut_sockets()

    async def refresh_socket(self):
        """Ask the app to reconnect, as Slack does every few hours."""
        for socket in list(self.sockets):
            await socket.send_json({"type": "disconnect", "reason": "refresh_requested"})

    def fault(self, method, kind, times=1, when=None, *, seconds=1, error="internal_error"):
        """Spoil the next calls of `method` whose arguments satisfy `when`, until the result's `release()`.

        Accepted first: "delay" replies after `seconds`, "drop" never replies.
        Not accepted: "429" with `seconds` as Retry-After, "500", and "error" with `ok: false` and `error`.
        """
        assert str(kind) in KINDS
        self.api.faults.append(Fault(method, str(kind), times, when, seconds, error))
        return self.api.faults[-1]

    def calls(self, method):
        return [args for called, args in self.api.calls if called == method]

    def posts(self, channel, thread=None):
        """The bot's messages in a thread, or outside any."""
        return [m for m in self.workspace.messages if (m.user, m.channel, m.thread) == (BOT_USER, channel, thread)]

    async def say(self, user, text, channel="C1", thread=None, mention=False, files=(), deliver=True, **fields):
        """Returns its ts once an event for it is acknowledged. `text` is in Slack's markup.

        A file is (name, bytes) or (name, bytes, type). Other `fields`, such as `subtype`, go on the wire as they are.
        """
        body = {"text": f"<@{BOT_USER}> {text}".strip() if mention else text}
        if files:
            body |= {"subtype": "file_share", "files": [self.api.share(*file) for file in files]}
        message = self.workspace.add(channel, user, thread, body | fields)
        if deliver:
            await self.deliver(message.ts, channel)
        return message.ts

    async def deliver(self, ts, channel="C1"):
        """Send the events for a message in history, perhaps once more."""
        event = self.workspace.wire(self.workspace.get(channel, ts)) | {"channel": channel, "event_ts": ts}
        direct = channel.startswith("D")
        events = [event | {"channel_type": "im" if direct else "channel"}]
        if f"<@{BOT_USER}>" in event["text"] and not direct:
            events.append({key: value for key, value in event.items() if key != "subtype"} | {"type": "app_mention"})
        deliveries = [asyncio.create_task(self.emit(event)) for event in events]
        self._deliveries += deliveries
        for delivery in asyncio.as_completed(deliveries):
            if await delivery:
                return
        raise AssertionError(f"{event['text']!r} was never acknowledged.")

    async def edit(self, ts, text, channel="C1", deliver=True):
        message = self.workspace.get(channel, ts)
        before = self.workspace.wire(message)
        message.body |= {"text": text, "edited": {"user": message.user, "ts": self.workspace.next_ts()}}
        if deliver:
            await self._report(channel, "message_changed", before, message=self.workspace.wire(message))

    async def delete(self, ts, channel="C1", deliver=True):
        """A thread's root leaves a tombstone."""
        message = self.workspace.get(channel, ts)
        before, subtype, fields = self.workspace.wire(message), "message_deleted", {"deleted_ts": ts}
        if self.workspace.replies(message):
            message.user, message.body = "USLACKBOT", {"subtype": "tombstone", "text": "This message was deleted."}
            subtype, fields = "message_changed", {"message": self.workspace.wire(message)}
        else:
            self.workspace.messages.remove(message)
        if deliver:
            await self._report(channel, subtype, before, **fields)

    async def _report(self, channel, subtype, before, **fields):
        event = {"type": "message", "subtype": subtype, "hidden": True, "channel": channel, "previous_message": before}
        assert await self.emit(event | fields | {"ts": self.workspace.next_ts()})

    async def emit(self, event):
        """Send any event, and say whether it was acknowledged."""
        payload = {"type": "event_callback", "team_id": TEAM, "event_id": f"Ev{self.workspace.next_ts()}"}
        authorizations = [{"team_id": TEAM, "user_id": BOT_USER, "is_bot": True}]
        return await self.send("events_api", payload | {"event": event, "authorizations": authorizations})

    def forwarded(self, ts, channel="C1"):
        """What goes in `attachments` to forward that message."""
        message, name_of = self.workspace.get(channel, ts), self.workspace.name_of
        return forward(self.workspace.wire(message), channel, name_of(message.user), name_of(channel))

    async def react(self, user, message, name):
        item = {"type": "message", "channel": message.channel, "ts": message.ts}
        event = {"type": "reaction_added", "user": user, "reaction": name, "item": item, "item_user": message.user}
        assert await self.emit(event | {"event_ts": self.workspace.next_ts()})

    async def open_home(self, user):
        """The tab as it is drawn for this visit."""
        self.api.homes.pop(user, None)
        assert await self.emit({"type": "app_home_opened", "user": user, "channel": f"D{user[1:]}", "tab": "home"})
        return await self._home(user)

    async def press_at_home(self, user, label):
        view, trigger = self.api.homes.pop(user), self.api.trigger()
        controls = [it for block in view["blocks"] for it in (*block.get("elements", ()), block.get("accessory", {}))]
        button = next(it for it in controls if it.get("type") == "button" and it["text"]["text"] == label)
        press = {"type": "block_actions", "container": {"type": "view", "view_id": view["id"]}, "view": view}
        actions = [button | {"action_ts": self.workspace.next_ts()}]
        await self._interact(user, press | {"trigger_id": trigger, "actions": actions})
        return await self._home(user)

    async def _home(self, user):
        view = await self.until(lambda: self.api.homes.get(user))
        return Message("", "", BOT_USER, body=view)

    async def use_shortcut(self, user, ts, channel="C1"):
        """The form that opens."""
        [shortcut], trigger = manifest()["features"]["shortcuts"], self.api.trigger()
        payload = {"type": "message_action", "callback_id": shortcut["callback_id"], "trigger_id": trigger}
        payload |= {"channel": {"id": channel, "name": self.workspace.name_of(channel)}, "message_ts": ts}
        await self._interact(user, payload | {"message": self.workspace.wire(self.workspace.get(channel, ts))})
        return self.api.views[trigger]

    async def submit(self, user, view, *typed):
        """A value for each field of a form: the text, or an option's label."""
        values = {}
        for field, value in zip([it for it in view["blocks"] if it["type"] == "input"], typed, strict=True):
            options = {option["text"]["text"]: option for option in field["element"].get("options", ())}
            state = {"selected_option": options[value]} if options else {"value": value or None}
            values[field["block_id"]] = {field["element"]["action_id"]: {"type": field["element"]["type"], **state}}
        await self._interact(user, {"type": "view_submission", "view": view | {"state": {"values": values}}})

    async def press(self, user, message, label):
        """Press a button. Keep a `copy.deepcopy` of the message to press one that has gone since."""
        assert label in message.buttons, f"No {label!r} button on {message}"
        container = {"type": "message", "channel_id": message.channel, "message_ts": message.ts}
        payload = {
            "type": "block_actions",
            "trigger_id": self.api.trigger(),
            "container": container | ({"thread_ts": message.thread} if message.thread else {}),
            "channel": {"id": message.channel},
            "actions": [message.controls[label] | {"block_id": "b1", "action_ts": self.workspace.next_ts()}],
        }
        await self._interact(user, payload if message.only_for else payload | {"message": self.workspace.wire(message)})
        return payload["trigger_id"]

    async def fill(self, user, message, label, text):
        """Press a button that opens a form, type `text` and submit it."""
        await self.submit(user, self.api.views[await self.press(user, message, label)], text)

    async def slash(self, user, text, channel="C1"):
        payload = {"command": "/patchbay", "text": text, "team_id": TEAM, "user_id": user, "channel_id": channel}
        payload |= {"trigger_id": self.api.trigger(), "response_url": self.api.response_url(channel, user)}
        assert await self.send("slash_commands", payload), "The command was not acknowledged."

    async def _interact(self, user, payload):
        payload |= {"team": {"id": TEAM}, "user": {"id": user, "team_id": TEAM}}
        assert await self.send("interactive", payload), f"The {payload['type']} was not acknowledged."
