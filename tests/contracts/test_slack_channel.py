import pytest

from bindings.ids import Conversation
from tests.contracts.channel import RemoteChannelContract, Rig, Seen
from tests.support.slack_host import MemoryHost


class SlackRig(Rig):
    conversation = Conversation(channel="slack", place="DSAM")
    identity = "USAM"

    def __init__(self, slack, host):
        self._slack, self._host, self.channel = slack, host, host.channel

    async def say(self, text, file=None):
        escaped = text.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
        files = [(file.name, file.content, file.mime)] if file else []
        self._last = await self._slack.say("USAM", escaped, "DSAM", files=files)

    async def pass_on(self, text, file):
        original = await self._slack.say("UKIM", text, "C9", files=[(file.name, file.content)], deliver=False)
        await self._slack.say("USAM", "", "DSAM", attachments=[self._slack.forwarded(original, "C9")])

    async def send_unreadable(self):
        await self._slack.say("USAM", "", "DSAM", blocks=[{"type": "call", "call_id": "R1"}])

    async def say_again(self):
        await self._slack.deliver(self._last, "DSAM")

    async def choose(self, action):
        await self._slack.press("USAM", self._slack.posts("DSAM")[-1], action.label)

    async def inbox(self):
        return self._host.inbox

    async def seen(self):
        return [Seen(post.text, post.file) for post in self._slack.posts("DSAM")]

    async def acknowledged_without_storage(self, text):
        self._host.failing, self._slack.ack_timeout, self._slack.retries = True, 0.2, 0
        event = {"type": "message", "channel": "DSAM", "channel_type": "im", "user": "USAM", "text": text}
        return await self._slack.emit(event | {"ts": self._slack.workspace.next_ts()})

    def lose_next_reply(self):
        self._slack.fault("chat.postMessage", "drop")


class TestSlack(RemoteChannelContract):
    @pytest.fixture(params=["settings", "http_settings"], ids=["socket", "http"])
    async def rig(self, slack, request):
        host = MemoryHost(slack)
        await host.start(getattr(slack, request.param))
        await host.caught_up(host.started)
        yield SlackRig(slack, host)
        await host.stop()
