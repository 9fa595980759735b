"""Meta's Graph API and webhook sender on loopback, with the documented limits. A broken limit is also a violation."""

import hmac
import itertools
import json
import re
import time
from collections import Counter

import aiohttp
from aiohttp import web
from aiohttp.test_utils import TestServer

from tests.support.whatsapp import SAM, Phones, Shown

TOKEN, APP_SECRET, VERIFY_TOKEN, NUMBER_ID = (
    "EAAG-test-token",
    "test-app-secret",
    "test-verify-token",
    "106540352242922",
)
ACCOUNT_ID, APP_ID, OWN_NUMBER = "102290129340398", "670843887433847", "15555550199"
TEMPLATE = "patchbay_update"
UPLOADS = ("text/plain", "application/pdf", "image/png", "image/jpeg", "video/mp4")
BURST = 45


class Rejected(Exception):
    def __init__(self, code, details="", status=400):
        self.code, self.details, self.status = code, details, status


def problem(code, details=""):
    return {"code": code, "message": f"(#{code}) Error", "error_data": {"details": details}}


def contacts(value):
    names = {"from": "wa_id", "from_user_id": "user_id"}
    senders = [{names[key]: one[key] for key in names if key in one} for one in value.get("messages", ()) if one]
    return {"contacts": [{"profile": {"name": "A Person"}} | sender for sender in senders]} if senders else {}


class FakeCloud(Phones):
    def __init__(self):
        super().__init__()
        self.webhook, self.token = None, TOKEN
        self.typing, self.violations, self.accepted, self.media = [], [], [], {}
        self.closed = set()
        """The chats whose window is over. Sends there are accepted, and wait in `failures`."""
        self.failures, self.faults = [], []
        """A fault is a Rejected, "drop" or an async function of the id and the body. Each spoils one send."""
        self.media_host = None
        self.subscribed, self.may_manage = {"2202427980234937", APP_ID}, True
        """The account's apps, of which the first is Meta's own; and whether the token may see and change them."""
        self.test_list = None
        """For a test number: each `to` that it takes, with the chat that this reaches."""
        self._received, self._sends, self._ids = set(), Counter(), itertools.count(1)

    async def start(self):
        app = web.Application(middlewares=[self._guard], client_max_size=100 * 2**20)
        app.router.add_post(f"/v26.0/{NUMBER_ID}/messages", self._messages)
        app.router.add_post(f"/v26.0/{NUMBER_ID}/media", self._upload)
        app.router.add_route("*", f"/v26.0/{ACCOUNT_ID}/subscribed_apps", self._subscribed_apps)
        app.router.add_get("/v26.0/{id}", self._object)
        app.router.add_get("/attachments/{id}", self._attachment)
        self._server, self.http = TestServer(app), aiohttp.ClientSession()
        await self._server.start_server()
        return self

    async def close(self):
        await self.http.close()
        await self._server.close()

    def settings(self, **changes):
        cloud = {"token": TOKEN, "app_secret": APP_SECRET, "verify_token": VERIFY_TOKEN, "phone_number_id": NUMBER_ID}
        return {"cloud": cloud | {"api_url": str(self._server.make_url("/v26.0"))} | changes}

    def message(self, kind="text", sender=SAM, ago=0, user_id=None, **fields):
        who = {"from": sender.partition("@")[0]} if "@" in sender else {"from_user_id": sender}
        id = f"wamid.in{next(self._ids)}"
        self._received.add(id)
        if ago < 86400:
            self.closed.discard(sender)
        who |= {"from_user_id": user_id} if user_id else {}
        return who | {"id": id, "timestamp": str(int(time.time() - ago)), "type": kind} | fields

    def batch(self, *values, number_id=NUMBER_ID):
        number = {"display_phone_number": OWN_NUMBER, "phone_number_id": number_id}
        values = [{"messaging_product": "whatsapp", "metadata": number} | contacts(value) | value for value in values]
        entries = [{"id": ACCOUNT_ID, "changes": [{"field": "messages", "value": value}]} for value in values]
        return {"object": "whatsapp_business_account", "entry": entries}

    async def deliver(self, payload, secret=APP_SECRET):
        """Returns the webhook's status, or None if the app is not subscribed."""
        if APP_ID not in self.subscribed:
            return None
        body = self.last = payload if isinstance(payload, bytes) else json.dumps(payload).encode()
        self._received.update(re.findall(r'"(wamid\.[\w=]+)"', body.decode(errors="replace")))
        signature = {"X-Hub-Signature-256": "sha256=" + hmac.new(secret.encode(), body, "sha256").hexdigest()}
        async with self.http.post(self.webhook, data=aiohttp.BytesPayload(body), headers=signature) as response:
            return response.status

    async def send(self, message):
        assert await self.deliver(self.batch({"messages": [message]})) == 200
        return message["id"]

    async def say(self, text, sender=SAM, quote=None, file=None, forwarded=False, **options):
        options |= {"context": {"forwarded": True}} if forwarded else {}
        options |= {"context": {"from": OWN_NUMBER, "id": quote.id}} if quote else {}
        if not file:
            return await self.send(self.message("text", sender, text={"body": text}, **options))
        kind = file.mime.partition("/")[0] if file.mime.startswith(("image", "audio")) else "document"
        self.media[id := str(next(self._ids))] = (file.name, file.content)
        media = {"id": id, "mime_type": file.mime} | ({"caption": text} if text else {})
        media |= {"filename": file.name} if kind == "document" else {}
        return await self.send(self.message(kind, sender, **{kind: media}, **options))

    async def send_sticker(self, sender=SAM):
        await self.send(self.message("sticker", sender, sticker={"id": "1", "mime_type": "image/webp"}))

    async def edit(self, said, text):
        edit = {"original_message_id": said, "message": {"type": "text", "text": {"body": text}}}
        await self.send(self.message("edit", edit=edit))

    async def delete(self, said):
        await self.send(self.message("revoke", revoke={"original_message_id": said}))

    async def react(self, post, emoji, sender=SAM):
        await self.send(self.message("reaction", sender, reaction={"message_id": post.id, "emoji": emoji}))

    async def press(self, post, title, sender=SAM):
        kind = f"{post.kind}_reply"
        tap = {"type": kind, kind: {"id": post.buttons[title], "title": title}}
        await self.send(self.message("interactive", sender, interactive=tap, context={"id": post.id}))

    async def report(self, id, body, status="failed", code=131047):
        update = {
            "id": id,
            "status": status,
            "timestamp": str(int(time.time())),
            "recipient_id": body.get("to", "")[1:],
        }
        update |= {key: body[key] for key in body.keys() & {"biz_opaque_callback_data"}}
        update |= {"errors": [problem(code)]} if status == "failed" else {}
        assert await self.deliver(self.batch({"statuses": [update]})) == 200

    @web.middleware
    async def _guard(self, request, handler):
        try:
            if request.headers.get("Authorization") != f"Bearer {self.token}":
                raise Rejected(190, status=401)
            return await handler(request)
        except Rejected as error:
            return web.json_response({"error": problem(error.code, error.details)}, status=error.status)

    def _require(self, holds, what):
        if not holds:
            self.violations.append(what)
            raise Rejected(100, what)

    def _fits(self, text, limit):
        self._require(0 < len(text.encode("utf-16-le")) // 2 <= limit, f"{text[:30]!r} must be 1 to {limit} long")
        return text

    async def _messages(self, request):
        body = await request.json()
        self._require(body.get("messaging_product") == "whatsapp", "messaging_product is required")
        if body.get("status") == "read":
            if body["message_id"] not in self._received or body["typing_indicator"] != {"type": "text"}:
                raise Rejected(131009, "No such message")
            self.typing.append(body["message_id"])
            return web.json_response({"success": True})

        self._require(("to" in body) != ("recipient" in body), "either to or recipient")
        chat = body.get("recipient") or f"{body['to'].lstrip('+')}@s.whatsapp.net"
        if self.test_list is not None and not (chat := self.test_list.get(body["to"])):
            raise Rejected(131030, "Recipient phone number not in allowed list")
        self._fits(body["biz_opaque_callback_data"], 512)
        post = self._post(Shown(f"wamid.out{next(self._ids)}", chat, kind=body["type"]), body[body["type"]])
        if "context" in body:
            post.quotes = body["context"]["message_id"]
            self._require(post.quotes in self._received, "context.message_id must be a message's id")
        fault = self.faults.pop(0) if self.faults else None
        self._sends[chat] += 1
        if isinstance(fault, Rejected) or self._sends[chat] > BURST:
            raise fault or Rejected(131056)
        self.accepted.append((post.id, body))
        if callable(fault):
            await fault(post.id, body)
        elif chat in self.closed and post.kind != "template":
            self.failures.append((post.id, body))
        else:
            self.shown.append(post)
        if fault == "drop":
            request.transport.abort()
        return web.json_response({"messaging_product": "whatsapp", "messages": [{"id": post.id}]})

    def _post(self, post, content):
        if post.kind == "text":
            post.text = self._fits(content["body"], 4096)
        elif post.kind == "template":
            if (content["name"], content["language"]) != (TEMPLATE, {"code": "en_US"}):
                raise Rejected(132001, status=404)
            post.text = "Patchbay has an update for you."
        elif post.kind in ("document", "image", "video"):
            post.file = (content.get("filename"), self.media[content["id"]][1])
            post.text = self._fits(content["caption"], 1024) if "caption" in content else ""
        else:
            post.kind, post.text = content["type"], self._fits(content["body"]["text"], 1024)
            post.buttons = self._controls(post.kind, content["action"])
        return post

    def _controls(self, kind, action):
        if kind == "button":
            controls, (most, title, id) = [button["reply"] for button in action["buttons"]], (3, 20, 256)
            self._require(len({one["title"] for one in controls}) == len(controls), "titles must differ")
        else:
            self._fits(action["button"], 20)
            controls, (most, title, id) = [row for part in action["sections"] for row in part["rows"]], (10, 24, 200)
        self._require(0 < len({one["id"] for one in controls}) == len(controls) <= most, f"1 to {most} distinct ids")
        for one in controls:
            self._fits(one.get("description", "-"), 72)
        return {self._fits(one["title"], title): self._fits(one["id"], id) for one in controls}

    async def _upload(self, request):
        form = await request.post()
        self._require(form["messaging_product"] == "whatsapp", "messaging_product is required")
        self._require(form["type"] == form["file"].content_type in UPLOADS, f"{form['type']} is not taken")
        with form["file"].file as file:
            self.media[id := str(next(self._ids))] = (form["file"].filename, file.read())
        self._require(not form["type"].startswith("image") or len(self.media[id][1]) <= 5 * 2**20, "over 5 MB")
        return web.json_response({"id": id})

    async def _object(self, request):
        proof = hmac.new(APP_SECRET.encode(), self.token.encode(), "sha256").hexdigest()
        if request.query.get("appsecret_proof", proof) != proof:
            raise Rejected(100, "Invalid appsecret_proof provided in the API argument")
        if (id := request.match_info["id"]) == NUMBER_ID:
            nodes = {"PHONE_NUMBER": id, "WABA": ACCOUNT_ID, "BUSINESS": "506914307656634", "APP": APP_ID}
            fine = {"can_send_message": "AVAILABLE"}
            health = fine | {"entities": [fine | {"entity_type": kind, "id": node} for kind, node in nodes.items()]}
            fields = {"id": id, "display_phone_number": "+1 555-555-0199", "health_status": health}
            return web.json_response({name: fields[name] for name in ("id", *request.query["fields"].split(","))})
        if id not in self.media:
            raise Rejected(100, "Unsupported get request")
        url = f"{self.media_host or self._server.make_url('')}/attachments/{id}"
        return web.json_response({"id": id, "url": url, "file_size": len(self.media[id][1])})

    async def _subscribed_apps(self, request):
        if not self.may_manage:
            raise Rejected(200, status=403)
        if request.method == "GET":
            return web.json_response({"data": [{"whatsapp_business_api_data": {"id": id}} for id in self.subscribed]})
        self._require(request.method == "POST", "only GET and POST are expected")
        self.subscribed.add(APP_ID)
        return web.json_response({"success": True})

    async def _attachment(self, request):
        return web.Response(body=self.media[request.match_info["id"]][1])
