"""Someone who does what Patchbay tells them, word for word."""

import re
from dataclasses import dataclass
from uuid import uuid4

from bindings.ids import Conversation
from gateway.contracts.cards import Card
from gateway.sessions.access import Access
from gateway.toolkit.commands import CommandRegistry, parse_command
from tests.advice.office import Office
from tests.support.gateway import eventually, words
from tests.support.memory import Post

_NAMED = re.compile(r"(?<!no command )`(![a-z][^`]*)`(?! cannot)")
_BLANK = re.compile(r"(?<![\w-])(?!API)[A-Z]+(?![\w-])")
WORDS = {"TEXT": "hello", "PROMPT": "say hello", "TITLE": "Sums", "WHY": "late", "WORDS": "sum"}


@dataclass
class Reply:
    to: str
    posts: list
    cause: str = ""

    @classmethod
    def of(cls, text):
        """For what was said outside any chat."""
        return cls("", [Post("", "", None, Card(text=text))])

    @property
    def text(self):
        return "\n".join(words(post.card) for post in self.posts)

    @property
    def is_error(self):
        return any(post.card.kind == "error" for post in self.posts)

    @property
    def advice(self):
        return list(dict.fromkeys(_NAMED.findall(self.text)))

    @property
    def request(self):
        return next((post.card for post in self.posts if post.card.kind == "request" and post.card.live), None)

    def __str__(self):
        return f"{self.to} -> {self.text.strip()}"


@dataclass
class Reader:
    office: Office
    name: str
    where: Conversation
    direct: bool

    async def say(self, text, **fields):
        await self.office.say(text, self.where, self.name, direct=self.direct, id=(id := uuid4().hex), **fields)
        return await self._reply(text, id)

    async def do(self, text, **fields):
        """It must work. What it asks is confirmed, or answered with the first option."""
        reply = await self.say(text, **fields)
        while reply.request and not text.startswith("!inbox"):
            first = reply.request.actions[0]
            id = first.command.split()[1].partition(".")[0]
            answer = await self.say(f"!{first.command}" if first.label == "Confirm" else f"!answer {id} 1")
            assert not answer.is_error, str(answer)
            reply = await self._reply(text, reply.cause)
        assert not reply.is_error, str(reply)
        return reply

    async def is_told(self, text, saying, **fields):
        reply = await self.say(text, **fields)
        assert saying in reply.text, str(reply)
        return reply

    async def sees(self, saying):
        """For what comes later, such as a turn's ending."""

        def found():
            posts = self.office.channel.posts
            return [post for post in posts if post.conversation == self.where and saying in words(post.card)][-1:]

        await eventually(found, timeout=30)
        await self.office.rest()
        return self._checked(Reply("", found()))

    async def follow(self, reply, start="!", *, below="", reply_to="", **blanks):
        """Send the first command in the reply that starts so. `blanks` fill its words in capitals."""
        advice = next((each for each in reply.advice if each.startswith(start)), None)
        assert advice, f"No {start} in {reply}"
        return await self.do(f"{_filled_in(advice, WORDS | blanks)}\n{below}".strip(), reply_to=reply_to)

    async def gets_on(self, text, saying, **blanks):
        """Be told so, then send each command that the reply names, in its order. Returns the last reply."""
        reply = await self.is_told(text, saying)
        assert reply.advice, f"No advice in {reply}"
        return [await self.follow(reply, advice, **blanks) for advice in reply.advice][-1]

    async def _reply(self, text, cause):
        await self.office.rest()
        channel = self.office.channel
        return self._checked(Reply(text, [post for post in channel.posts if channel.causes[post.id] == cause], cause))

    def _checked(self, reply):
        """Nobody is told to use a command that is closed to them. They may be told what an owner can do."""
        parts = self.office.parts
        person = next((person for person in parts[Access].people.values() if person.name == self.name), None)
        for sentence in re.split(r"(?<=\.) |\n", reply.text) if person else ():
            for advice in [] if "owner" in sentence.lower() else _NAMED.findall(sentence):
                found = parts[CommandRegistry].resolve(*parse_command(advice))
                assert not found or person.is_at_least(found[0].role), f"{self.name} may not use {advice}: {reply}"
        return reply


def in_a_dm(office, name):
    return Reader(office, name, Conversation(channel="memory", place=f"with-{name}"), direct=True)


def in_a_group(office, name, place="room", thread=""):
    return Reader(office, name, Conversation(channel="memory", place=place, thread=thread), direct=False)


def _filled_in(advice, blanks):
    """Without what is optional, and with the first of any alternatives."""
    typed = re.sub(r"(\S)\|\S+", r"\1", re.sub(r" \[[^\]]*\](?= |$)|\[[^\]]*\]", "", advice))
    return _BLANK.sub(lambda blank: blanks[blank[0]], typed)
