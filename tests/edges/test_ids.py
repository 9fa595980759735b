"""An id is understood however it was pasted, and what can match nobody is refused."""

import pytest

from adapters.slack.ids import channel_id, member_id
from adapters.whatsapp.identities import chat_address
from gateway.contracts.errors import Refused


@pytest.mark.parametrize(
    ("read", "id", "forms"),
    [
        (member_id, "U012AB", [" u012ab ", "@U012AB", "<@U012AB|sam>", "https://acme.slack.com/team/U012AB"]),
        (member_id, "UAV3JGZ88", ["@UAV3JGZ88", "<@UAV3JGZ88>"]),
        (channel_id, "C012AB", ["c012ab", "#C012AB", "<#C012AB|dev>", "https://acme.slack.com/archives/C012AB/"]),
        (chat_address, "15555550100@s.whatsapp.net", ["+1 (555) 555-0100", "15555550100@c.us"]),
        (chat_address, "5215512345678@s.whatsapp.net", []),
        (chat_address, "120363000000000001@g.us", [" 120363000000000001@G.US"]),
    ],
)
def test_an_id_is_forgiven_its_form(read, id, forms):
    assert {read(written) for written in (id, *forms)} == {id}


@pytest.mark.parametrize(
    ("read", "names"),
    [
        (member_id, ["@kim", "KIM", "@will", "@WILL", "Ursula", "wendy1990", "kim@acme.com", "", "D012AB", "U1, U2"]),
        (channel_id, ["#general", "general", "#DEV", "dev2", "U012AB", "C012AB/1.000001"]),
        (chat_address, ["Family", "family@g.us", "555 0100", "kim@acme.com"]),
    ],
)
def test_a_name_is_no_id(read, names):
    for written in names:
        with pytest.raises(Refused, match="is not a"):
            read(written)
