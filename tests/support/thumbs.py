"""The owner's phone, alike in Slack and both kinds of WhatsApp. It counts what they type and tap."""

import re

from adapters.whatsapp.settings import WhatsAppSettings
from gateway.contracts.cards import File
from tests.support.gateway import eventually
from tests.support.whatsapp import PEOPLE


class Thumb:
    def __init__(self, platform):
        self.platform, self.typed, self.taps = platform, 0, 0

    def showing(self, text):
        return [post for post in self.posts if text in post.text]

    async def sees(self, text, times=1):
        """The newest message with that text, once there are that many."""
        try:
            await eventually(lambda: len(self.showing(text)) >= times, timeout=90)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not {times} times in {[post.text for post in self.posts]}") from None
        return self.showing(text)[-1]

    @property
    def files(self):
        return [post.file[1] for post in self.posts if post.file]

    async def say(self, text, reply_to=None, file=None):
        self.typed += 1
        await self._say(text, reply_to, file)

    async def restart(self):
        """Kill the gateway, and start it again."""
        self.gateway.kill()
        await self.gateway.start()

    async def tap(self, post, label):
        self.taps += 1
        await self._tap(post, label)


class InSlack(Thumb):
    """One thread, which the first message starts."""

    thread = None

    async def start(self, make_gateway, **settings):
        gateway = await make_gateway(**settings).start()
        await self.platform.connected()
        return gateway

    async def restart(self):
        await super().restart()
        await self.platform.connected()

    @property
    def posts(self):
        return self.platform.posts("C1", self.thread)

    async def _say(self, text, _, file):
        ts = await self.platform.say("USAM", text, "C1", self.thread, not self.thread, [file] if file else ())
        self.thread = self.thread or ts

    async def _tap(self, post, label):
        await self.platform.press("USAM", post, label)


class InWhatsApp(Thumb):
    @property
    def posts(self):
        return self.platform.posts()

    async def _say(self, text, reply_to, file):
        file = file and File(name=file[0], mime="application/octet-stream", content=file[1])
        await self.platform.say(text, quote=reply_to, file=file)


class OnBusinessNumber(InWhatsApp):
    _killed_at = ()

    async def start(self, make_gateway, **settings):
        whatsapp = self.platform.settings() | {"send_every": 0}
        gateway = make_gateway(slack=None, people=PEOPLE, whatsapp=whatsapp, **settings)
        self.platform.webhook = f"{(await gateway.start()).url}/webhooks/whatsapp"
        return gateway

    @property
    def posts(self):
        """Without the labelled repeat of the one that was the last to arrive before a kill."""
        posts = super().posts
        after_kills = [(posts[at - 1], posts[at]) for at in self._killed_at if at < len(posts)]
        repeats = {post.id for last, post in after_kills if "Sent again" in post.text and last.text in post.text}
        return [post for post in posts if post.id not in repeats]

    async def restart(self):
        self._killed_at += (len(super().posts),)
        await super().restart()
        self.platform.webhook = f"{self.gateway.url}/webhooks/whatsapp"

    async def _tap(self, post, label):
        await self.platform.press(post, label)


class OnLinkedDevice(InWhatsApp):
    """It has no buttons, so a tap is typing what the message says to."""

    async def start(self, make_gateway, **settings):
        gateway = make_gateway(slack=None, people=PEOPLE, **settings)
        self.platform.link(gateway.state_dir / "whatsapp")
        return await gateway.start_here(self._adapters())

    async def restart(self):
        """The stand-in for the device lives in this process, so the gateway is stopped and not killed."""
        await self.gateway.stop()
        await self.gateway.start_here(self._adapters())

    def _adapters(self):
        return {"whatsapp": (self.platform.adapter(), WhatsAppSettings(send_every=0))}

    async def _tap(self, post, label):
        word = "yes" if label == "Confirm" else label
        typed = re.search(rf"(?i)Reply [“`]({word})[”`]|`(![^`]*{word}[^`]*)`", post.text)
        assert typed, f"{post.text!r} does not say how to {label}"
        await self._say(typed[1] or typed[2], post, None)
