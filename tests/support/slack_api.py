"""The stand-in's Web API and file host, with the faults that a test can order."""

import asyncio
import json
import mimetypes
import re
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from aiohttp import web

from adapters.slack.manifest import SCOPES
from tests.support.slack_limits import NEEDS, Rates, Refusal, check_message, check_view, require
from tests.support.slack_workspace import BOT_ID, BOT_USER, TEAM, SharedFile

BOT_TOKEN = "xoxb-1000-2000-standInBotToken"
APP_TOKEN = "xapp-1-A1-3000-standInAppToken"
SIGN_IN_PAGE = "<!DOCTYPE html><html><title>Sign in | Slack</title></html>"
PAGES = ("200", "403", "404", "407", "408", "500")
"""Faults that answer with a web page of that status, as a proxy does."""
KINDS = ("delay", "drop", "429", "error", *PAGES)


@dataclass
class Fault:
    method: str
    kind: str
    times: float
    when: Callable[[dict], bool] | None
    seconds: float
    error: str
    released: asyncio.Event = field(default_factory=asyncio.Event)

    def release(self):
        """End the fault, and any delay that it is causing."""
        self.times = 0
        self.released.set()


class WebApi:
    def __init__(self, workspace):
        self.url = ""
        self.calls = []
        self.limited = []
        self.faults = []
        self.files = {}
        self.triggers = {}
        self.views = {}
        self.made = {}
        """The channels that the bot made, by id: their names and members."""
        self.nobody = set()
        """The member ids that no account has."""
        self.page_size = 200
        self.scopes = list(SCOPES)
        """Those that the app was installed with."""
        self.described = {}
        """What `files.info` says, by id."""
        self.files_origin = ""
        """Where downloads are redirected, as on Enterprise Grid."""
        self.downloads = []
        """The host and the credential of each."""
        self.homes = {}
        self.statuses = []
        self.files_readable = True
        self.on_post = lambda: None
        self._workspace = workspace
        self._rates = Rates()
        self._uploads = {}
        self._response_urls = {}

    def routes(self):
        return [
            web.route("*", "/api/{method}", self._call),
            web.post("/upload/{id}", self._upload),
            web.get("/files/{id}", self._download),
            web.post("/respond/{id}", self._respond),
        ]

    def share(self, name, content, mime=None, file_id=None):
        file_id = file_id or f"F{self._workspace.next_ts().replace('.', '')}"
        mime = mime or mimetypes.guess_type(name)[0] or "application/octet-stream"
        self.files[file_id] = (content, mime)
        url = f"{self.url}/files/{file_id}"
        file = {"id": file_id, "name": name, "title": name, "mimetype": mime, "size": len(content), "mode": "hosted"}
        self.described[file_id] = file | {"url_private": url, "url_private_download": url, "file_access": "visible"}
        return self.described[file_id]

    def trigger(self):
        trigger_id = f"trigger.{self._workspace.next_ts()}"
        self.triggers[trigger_id] = time.monotonic()
        return trigger_id

    def response_url(self, channel, user):
        key = self._workspace.next_ts()
        self._response_urls[key] = [(channel, user)] * 5
        return f"{self.url}/respond/{key}"

    async def _call(self, request):
        method = request.match_info["method"]
        body = await request.json() if request.content_type == "application/json" else await request.post()
        args = {**request.query, **body}
        self.calls.append((method, args))
        self._workspace.changed()

        fault = self._fault_for(method, args)
        kind = fault and fault.kind
        if kind in PAGES:
            return _page(kind)
        if kind == "error":
            return web.json_response({"ok": False, "error": fault.error})
        if wait := fault.seconds if kind == "429" else self._rates.retry_after(method, args):
            self.limited.append(method)
            headers = {"Retry-After": f"{wait:g}"}
            return web.json_response({"ok": False, "error": "ratelimited"}, status=429, headers=headers)

        reply = self._run(method, args, request.headers.get("Authorization"))
        self._workspace.changed()
        if kind == "delay":
            with suppress(TimeoutError):
                await asyncio.wait_for(fault.released.wait(), fault.seconds)
        elif kind == "drop" and request.transport:
            request.transport.abort()
        return web.json_response(reply, headers={"x-oauth-scopes": ",".join(self.scopes)})

    def _fault_for(self, method, args):
        for fault in self.faults:
            if fault.method == method and fault.times > 0 and (fault.when is None or fault.when(args)):
                fault.times -= 1
                return fault
        return None

    def _run(self, method, args, authorization):
        token = APP_TOKEN if method == "apps.connections.open" else BOT_TOKEN
        handler = getattr(self, f"_api_{method.replace('.', '_').lower()}", None)
        try:
            require(handler, "unknown_method")
            require(authorization == f"Bearer {token}", "invalid_auth")
            require(args.get("channel", args.get("channel_id")) not in self._workspace.outside, "not_in_channel")
            if method in NEEDS and NEEDS[method] not in self.scopes:
                return {"ok": False, "error": "missing_scope", "needed": NEEDS[method]}
            return {"ok": True, **handler(args)}
        except Refusal as refusal:
            return {"ok": False, "error": str(refusal)}

    def _api_auth_test(self, args):
        return {"user_id": BOT_USER, "bot_id": BOT_ID, "team_id": TEAM, "user": "patchbay", "team": "Acme"}

    def _api_apps_connections_open(self, args):
        return {"url": f"{self.url.replace('http', 'ws')}/socket"}

    def _api_chat_postmessage(self, args):
        check_message(args)
        message = self._post(args["channel"], args.get("thread_ts"), _content(args))
        return {"channel": message.channel, "ts": message.ts}

    def _api_chat_postephemeral(self, args):
        check_message(args)
        message = self._post(args["channel"], args.get("thread_ts"), _content(args), only_for=args["user"])
        return {"message_ts": message.ts}

    def _api_chat_update(self, args):
        message = self._workspace.get(args["channel"], args["ts"])
        require(message, "message_not_found")
        require(message.user == BOT_USER, "cant_update_message")
        check_message(args, editing=True)
        message.body |= _content(args)
        message.edits += 1
        return {"channel": message.channel, "ts": message.ts}

    def _api_chat_delete(self, args):
        message = self._workspace.get(args["channel"], args["ts"])
        require(message, "message_not_found")
        require(message.user == BOT_USER, "cant_delete_message")
        self._workspace.messages.remove(message)
        return {"channel": message.channel, "ts": message.ts}

    def _api_users_info(self, args):
        require(args["user"] not in self.nobody, "user_not_found")
        id, workspace = args["user"], self._workspace
        member = {"id": id, "team_id": TEAM, "deleted": False, "is_bot": id == BOT_USER}
        profile = {"display_name": "", "real_name": workspace.name_of(id)}
        return {"user": member | {"is_restricted": id in workspace.guests, "profile": profile}}

    def _api_conversations_info(self, args):
        id = args["channel"]
        if id.startswith("D"):
            return {"channel": {"id": id, "is_im": True}}
        about = {"name": self._workspace.name_of(id), "is_private": id in self._workspace.private}
        return {"channel": {"id": id, "context_team_id": TEAM, **about}}

    def _api_conversations_open(self, args):
        return {"channel": {"id": f"D{args['users'][1:]}"}}

    def _api_files_info(self, args):
        require(args["file"] in self.described, "file_not_found")
        return {"file": self.described[args["file"]]}

    def _api_agents_sessions_setstatus(self, args):
        require(args["status"] in ("processing", "active", "suspended", "closed"), "invalid_arguments")
        self.statuses.append((args["channel_id"], args["thread_ts"], args["status"]))
        return {}

    def _api_views_publish(self, args):
        check_view(args["view"])
        self.homes[args["user_id"]] = view = {"id": f"VHOME{args['user_id']}", **args["view"]}
        return {"view": view}

    def _api_views_open(self, args):
        require(time.monotonic() - self.triggers.pop(args["trigger_id"], -3) < 3, "expired_trigger_id")
        check_view(args["view"])
        self.views[args["trigger_id"]] = view = {"id": f"V{len(self.views) + 1}", **args["view"]}
        return {"view": view}

    def _api_users_conversations(self, args):
        channels = sorted({message.channel for message in self._workspace.messages} - self._workspace.outside)
        listed = {id: {"id": id, "is_im": id.startswith("D")} for id in channels}
        listed |= {id: {"id": id, "name": made["name"]} for id, made in self.made.items()}
        return self._page("channels", list(listed.values()), args)

    def _api_conversations_create(self, args):
        require(re.fullmatch(r"[a-z0-9_-]{1,80}", args["name"]), "invalid_name_specials")
        require(all(made["name"] != args["name"] for made in self.made.values()), "name_taken")
        self.made[id := f"CNEW{len(self.made) + 1}"] = {"name": args["name"], "members": [BOT_USER]}
        return {"channel": {"id": id, "name": args["name"]}}

    def _api_conversations_invite(self, args):
        members = self.made[args["channel"]]["members"]
        require(args["users"] not in members, "already_in_channel")
        members.append(args["users"])
        return {}

    def _api_conversations_members(self, args):
        id = args["channel"]
        known = [BOT_USER, f"U{id[1:]}"] if id.startswith("D") else self._workspace.private.get(id, [])
        return self._page("members", self.made[id]["members"] if id in self.made else list(known), args)

    def _api_conversations_history(self, args):
        in_channel = [message for message in self._workspace.messages if message.channel == args["channel"]]
        shown = [m for m in in_channel if not m.thread or m.body.get("subtype") == "thread_broadcast"]
        return self._page("messages", self._listed(_within(shown, args)[::-1], args), args)

    def _api_conversations_replies(self, args):
        root = self._workspace.get(args["channel"], args["ts"])
        require(root, "thread_not_found")
        page = self._page("messages", self._listed(_within(self._workspace.replies(root), args), args), args)
        return page | {"messages": self._listed([root], args) + page["messages"]}  # the root heads every page

    def _api_files_getuploadurlexternal(self, args):
        require(int(args["length"]) > 0, "invalid_arguments")
        file_id = f"F{self._workspace.next_ts().replace('.', '')}"
        self._uploads[file_id] = SharedFile(args["filename"], b"")
        return {"file_id": file_id, "upload_url": f"{self.url}/upload/{file_id}"}

    def _api_files_completeuploadexternal(self, args):
        [entry] = json.loads(args["files"]) if isinstance(args["files"], str) else args["files"]
        file = self._uploads.pop(entry["id"], None)
        require(file and file.content, "file_not_found")
        body = {"text": args.get("initial_comment", ""), "files": [self.share(*file, file_id=entry["id"])]}
        self._post(args["channel_id"], args.get("thread_ts"), body, file=file)
        return {"files": [entry]}

    async def _upload(self, request):
        if fault := self._fault_for("upload", {}):
            return _page(fault.kind)
        file_id = request.match_info["id"]
        self._uploads[file_id] = self._uploads[file_id]._replace(content=await request.read())
        return web.Response(text="OK")

    async def _download(self, request):
        self.downloads.append((request.url.host, request.headers.get("Authorization")))
        if self.files_origin and not request.query:
            raise web.HTTPFound(f"{self.files_origin}{request.path}?origin=1")
        if not self.files_readable or request.headers.get("Authorization") != f"Bearer {BOT_TOKEN}":
            return web.Response(text=SIGN_IN_PAGE, content_type="text/html")
        if request.match_info["id"] not in self.files:
            raise web.HTTPNotFound
        content, mime = self.files[request.match_info["id"]]
        return web.Response(body=content, content_type=mime)

    async def _respond(self, request):
        if fault := self._fault_for("respond", {}):
            return _page(fault.kind)
        args, uses = await request.json(), self._response_urls[request.match_info["id"]]
        if not uses:
            return web.Response(status=404, text="used_url")
        try:
            check_message(args, takes_markdown=False)
        except Refusal as refusal:
            return web.Response(status=400, text=str(refusal))
        channel, user = uses.pop()
        self._post(channel, None, _content(args), only_for=user)
        return web.Response(text="ok")

    def _post(self, channel, thread, body, **details):
        message = self._workspace.add(channel, BOT_USER, thread, body, **details)
        self.on_post()
        return message

    def _listed(self, messages, args):
        hidden = () if args.get("include_all_metadata") in ("1", "true", True) else ("metadata",)
        return [{k: v for k, v in self._workspace.wire(m).items() if k not in hidden} for m in messages]

    def _page(self, name, items, args):
        start = int(args.get("cursor") or 0)
        end = start + min(int(args.get("limit", 100)), self.page_size)
        more = end < len(items)
        return {name: items[start:end], "has_more": more, "response_metadata": {"next_cursor": str(end) * more}}


def _page(status):
    return web.Response(status=int(status), text=f"<h1>Error {status}</h1>", content_type="text/html")


def _content(args):
    return {key: args[key] for key in ("text", "blocks", "metadata") if key in args}


def _within(messages, args):
    oldest, latest = float(args.get("oldest", 0)), float(args.get("latest", "inf"))
    return [message for message in messages if oldest < float(message.ts) < latest]
