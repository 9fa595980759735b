from uuid import uuid4

import pytest

from bindings.ids import Conversation
from gateway.contracts.cards import Card
from gateway.contracts.channel import Outgoing

both_modes = pytest.mark.parametrize("settings", ["settings", "http_settings"], ids=["socket", "http"], indirect=True)


def at(place, thread=""):
    return Conversation(channel="slack", place=place, thread=thread)


def outgoing(text="", place="C1", thread="", cause="", only_for="", **card):
    where = at(place, thread)
    return Outgoing(id=uuid4().hex, conversation=where, card=Card(text=text, **card), cause=cause, only_for=only_for)


def own_words(prompt):
    return prompt.partition("[QUOTED]")[0].strip()
