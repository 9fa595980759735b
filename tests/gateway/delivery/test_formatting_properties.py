"""Any Markdown, split and formatted for a platform, is within its limits and keeps its words."""

from hypothesis import given, settings
from hypothesis import strategies as st

from adapters.slack.blocks import render
from adapters.slack.channel import SlackChannel
from adapters.whatsapp.cloud import content
from adapters.whatsapp.cloud.channel import CloudChannel
from adapters.whatsapp.markup import to_whatsapp, units
from gateway.contracts.cards import Action, Card
from gateway.delivery.layout import REPEAT_LABEL, lay_out
from tests.support.slack_limits import check_message
from tests.support.slack_workspace import texts_in

WORD = "Жук"
MARKS = ["*", "**", "_", "__", "~~", "`", "\\", "|", "<", ">", "&", "🙂", "[", "]", " ", " ", "<!here>", "@channel "]
BLOCKS = ["\n", "\n\n", "\n# ", "\n- ", "\n  - ", "\n1. ", "\n> ", "\n```\n", "\n---\n", "\n| a | b |\n|-|-|\n"]
markdown = st.lists(st.sampled_from([*MARKS, *BLOCKS, *[f" {WORD} "] * 8]), min_size=1, max_size=25).map("".join)


def cards(*sizes):
    return st.builds(
        lambda text, size, actions: Card(text=text * (1 + size // len(text)), footer="**3 s**", actions=actions),
        markdown,
        st.sampled_from([0, *sizes]),
        st.sampled_from([(), (Action(label="Go", command="go"),)]),
    )


def parts_for(channel, card):
    """Each as it is sent after a doubt, when it is longest."""
    parts = lay_out(card, channel.abilities, lambda text: channel.measure(None, text))
    return [part.but(text=REPEAT_LABEL + part.text) for part in parts.values()]


@settings(max_examples=30)
@given(cards(11_500))
def test_slack_takes_every_part_at_least_as_plain_text_and_nobody_is_pinged(card):
    for dialect in ("markdown", "mrkdwn", "plain"):
        messages = [render(part, dialect) for part in parts_for(SlackChannel, card)]
        shown = "\n".join(text for message in messages for text in texts_in(message["blocks"]))

        assert shown.count(WORD) == card.text.count(WORD)
        assert "<!here>" not in shown + "".join(message["text"] for message in messages)
    for message in messages:
        check_message(message, editing=True)


@settings(max_examples=20)
@given(cards(950, 3950))
def test_the_cloud_api_takes_every_part_and_the_buttons_arrive(card):
    messages = [content.of_card(part) for part in parts_for(CloudChannel, card)]
    with_buttons = [message["interactive"]["body"]["text"] for message in messages if "interactive" in message]

    assert all(0 < units(message["text"]["body"]) <= 4096 for message in messages if "text" in message)
    assert [0 < units(body) <= 1024 for body in with_buttons] == [True] * len(card.actions)


@given(markdown)
def test_whatsapps_formatting_loses_no_word(text):
    assert to_whatsapp(text).count(WORD) >= text.count(WORD)
