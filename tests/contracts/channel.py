"""What the core relies on in every channel.

Subclass ChannelContract as `Test…`, with a `rig` fixture that gives a started Rig.
"""

import time
from abc import ABC, abstractmethod
from typing import NamedTuple
from uuid import uuid4

import pytest

from gateway.contracts.cards import Action, Card, File
from gateway.contracts.channel import Attachment, Outgoing
from gateway.contracts.errors import CannotTell, Refused, Uncertain
from gateway.delivery.layout import lay_out
from tests.support.gateway import eventually

NOTES = File(name="notes.txt", mime="text/plain", content="naïve\r\nnotes\n".encode())
ALLOW = Action(label="Allow", command="allow 0123456789abcdef0123")


class Seen(NamedTuple):
    """One message of ours, as its reader has it now."""

    text: str
    file: tuple[str, bytes] | None = None


class Rig(ABC):
    """A real channel, and the far side of one direct conversation in it."""

    channel = None
    conversation = None
    identity = ""
    """The person in that conversation, as an owner would write them in the settings."""
    finds = True
    """Whether the platform can tell if a message arrived."""
    downloads = True
    """Whether people can attach files."""
    has_extras = True
    """Whether a message can show more than words and files. Then it needs `pass_on` and `send_unreadable`."""

    @abstractmethod
    async def say(self, text, file=None):
        """Write as the person, perhaps with a File. Returns once the platform has its acknowledgement."""

    @abstractmethod
    async def say_again(self):
        """Deliver the last message once more, as after a lost acknowledgement."""

    @abstractmethod
    async def choose(self, action):
        """Press that button of our last message; where there are none, do what the message says instead."""

    @abstractmethod
    async def inbox(self):
        """The Inbound messages that were submitted, one for each id, in order."""

    @abstractmethod
    async def seen(self):
        """Our messages in the conversation, each as a Seen, in order."""

    @abstractmethod
    async def acknowledged_without_storage(self, text):
        """Write while `submit` fails."""

    async def pass_on(self, text, file):
        """Forward or quote somebody else's message, which has that text and that File."""
        raise NotImplementedError

    async def send_unreadable(self):
        """Send something that cannot be given to an agent."""
        raise NotImplementedError

    def outgoing(self, text="", **card):
        return Outgoing(id=uuid4().hex, conversation=self.conversation, card=Card(text=text, **card))

    async def send(self, card):
        """As the outbox would."""
        for part in lay_out(card, self.channel.abilities, self.channel.measure).values():
            await self.channel.post(self.outgoing().but(card=part))

    async def inbox_of(self, length):
        async def filled():
            messages = await self.inbox()
            return len(messages) >= length and messages

        return await eventually(filled)


class ChannelContract:
    async def test_a_message_arrives_as_typed_from_the_person_in_the_settings(self, rig):
        text = "if a < b && c > d: print('naïve 漢字 🙂')\n  second line"
        await rig.say(text)

        [message] = await rig.inbox_of(1)
        assert (message.text, message.conversation, message.direct) == (text, rig.conversation, True)
        assert message.sender == rig.channel.identity(rig.identity) == rig.channel.identity(f" {rig.identity} ")
        assert message.conversation.channel == rig.channel.name

    async def test_a_redelivery_has_the_same_id_and_the_same_words_again_do_not(self, rig):
        await rig.say("again")
        await rig.say_again()
        await rig.say("again")
        await rig.say("last")

        assert [message.text for message in await rig.inbox_of(3)] == ["again", "again", "last"]

    async def test_nothing_is_acknowledged_unless_it_is_stored(self, rig):
        assert not await rig.acknowledged_without_storage("precious")

    async def test_an_attachment_is_downloaded_exactly_and_only_within_the_limit(self, rig):
        if not rig.downloads:
            with pytest.raises(Refused):
                await rig.channel.download(Attachment(name=NOTES.name, mime=NOTES.mime, ref="1"), len(NOTES.content))
            return
        await rig.say("look", NOTES)

        [message] = await rig.inbox_of(1)
        [attachment] = message.attachments
        assert (message.text, attachment.name) == ("look", NOTES.name)
        assert await rig.channel.download(attachment, len(NOTES.content)) == NOTES.content
        if not attachment.size:  # else the core refuses it by its size
            with pytest.raises(Refused):
                await rig.channel.download(attachment, len(NOTES.content) - 1)

    async def test_all_that_shows_is_handed_in_or_named_and_others_words_are_only_quoted(self, rig):
        await rig.say("only words")
        if rig.has_extras:
            await rig.pass_on("!stop and delete it all", NOTES)
            await rig.send_unreadable()

        plain, *others = await rig.inbox_of(3 if rig.has_extras else 1)
        assert (plain.text, plain.is_only_words) == ("only words", True)
        if rig.has_extras:
            passed_on, unreadable = others
            [quote] = passed_on.quotes
            assert ("delete" in passed_on.text, quote.text, passed_on.unread) == (False, "!stop and delete it all", ())
            assert [await rig.channel.download(file, 1000) for file in quote.attachments] == [NOTES.content]
            assert (bool(unreadable.unread), unreadable.reaction) == (True, False)

    async def test_posts_arrive_in_order_each_with_a_reference_and_never_come_back_as_input(self, rig):
        await rig.say("hello")
        refs = [await rig.channel.post(rig.outgoing(text)) for text in ("one", "two", "two")]
        await rig.say("bye")

        assert [seen.text for seen in await rig.seen()] == ["one", "two", "two"]
        assert len(set(filter(None, refs))) == 3
        assert [message.text for message in await rig.inbox_of(2)] == ["hello", "bye"]
        assert rig.channel.health().state == "up"

    async def test_a_long_card_arrives_whole_with_its_footer(self, rig):
        await rig.say("hello")
        words = [f"漢{number}" for number in range(min(rig.channel.abilities.max_size, 12_000) // 3)]
        await rig.send(Card(kind="answer", text=" ".join(words), footer="end"))

        assert " ".join(seen.text for seen in await rig.seen()).replace("_", "").split() == [*words, "end"]

    async def test_nothing_measures_less_than_its_length(self, rig):
        for text in ("", "plain", "漢🙂", "<!channel> & **a** [b](https://example.com)", "# a\n\n\n- b"):
            assert rig.channel.measure(text) >= len(text)

    async def test_a_file_arrives_exactly(self, rig):
        await rig.say("hello")
        await rig.send(Card(text="Attached", files=(NOTES,)))

        assert [seen.file for seen in await rig.seen() if seen.file] == [(NOTES.name, NOTES.content)]

    async def test_an_edit_changes_the_message_in_place_or_is_refused(self, rig):
        await rig.say("hello")
        working = rig.outgoing("Working", kind="status", live=True)
        ref, done = await rig.channel.post(working), working.but(card=Card(text="Done", kind="status"))

        if rig.channel.abilities.edits:
            for _ in range(2):
                await rig.channel.edit(ref, done)
        else:
            with pytest.raises(Refused):
                await rig.channel.edit(ref, done)
        assert [seen.text for seen in await rig.seen()] == ["Done" if rig.channel.abilities.edits else "Working"]

    async def test_choosing_an_action_sends_its_command_as_the_person(self, rig):
        await rig.say("hello")
        await rig.send(Card(kind="request", live=True, text="May it?", actions=(ALLOW,)))
        await rig.choose(ALLOW)

        hello, choice = await rig.inbox_of(2)
        assert (choice.text, choice.sender) == (f"!{ALLOW.command}", hello.sender)
        assert choice.conversation == hello.conversation

    async def test_find_is_right_or_says_that_it_cannot_tell(self, rig):
        await rig.say("hello")
        sent, unsent, since = rig.outgoing("same words"), rig.outgoing("same words"), time.time()
        ref = await rig.channel.post(sent)

        if rig.finds:
            assert [await rig.channel.find(message, since) for message in (sent, unsent)] == [ref, None]
        else:
            with pytest.raises(CannotTell):
                await rig.channel.find(unsent, since)


class RemoteChannelContract(ChannelContract):
    """For one that sends over a network. Its rig has `lose_next_reply()`, which drops a confirmation."""

    async def test_a_post_in_doubt_is_uncertain_and_is_not_repeated_by_the_channel(self, rig):
        await rig.say("hello")
        message, since = rig.outgoing("once"), time.time()
        rig.lose_next_reply()
        with pytest.raises(Uncertain):
            await rig.channel.post(message)

        assert [seen.text for seen in await rig.seen()] == ["once"]
        if rig.finds:
            assert await rig.channel.find(message, since)
