import json
import time

import pytest

from gateway.contracts.cards import Action
from gateway.contracts.errors import CannotTell, Gone, Refused, Unavailable, Uncertain
from tests.adapters.slack.helpers import outgoing

ANSWER = "**bold** [docs](https://example.com) `a**b**c`\n\n| a | b |\n|---|---|\n| 1 | 2 |"


async def test_a_post_and_an_edit_render_alike(slack, channel):
    message = outgoing(ANSWER, footer="**2** files", actions=(Action(label="Stop", command="stop", style="danger"),))
    await channel.post(message)
    await channel.edit(await channel.post(outgoing("Working")), message)

    posted, edited = slack.posts("C1")
    assert posted.blocks == edited.blocks
    assert posted.blocks[0] == {"type": "markdown", "text": ANSWER}
    assert (posted.text, posted.buttons) == (f"{ANSWER}\n*2* files", ["Stop"])
    assert posted.body["text"].startswith("bold docs a**b**c")
    assert not any(slack.calls("chat.postMessage")[0][key] for key in ("unfurl_links", "unfurl_media"))


async def test_the_largest_card_can_be_an_edit(slack, channel):
    text = "漢" * channel.abilities.max_size
    actions = tuple(Action(label=f"{number} " + "x" * 99, command="answer") for number in range(30))
    await channel.edit(await channel.post(outgoing("Working")), outgoing(text, actions=actions))
    assert (slack.posts("C1")[0].text, len(slack.posts("C1")[0].buttons)) == (text, 30)


async def test_refused_markdown_arrives_whole_as_plain_text(slack, channel):
    message = outgoing("".join(f"# Part {number}\n{'word ' * 30}\n" for number in range(60)), footer="end")
    await channel.edit(await channel.post(message), message)
    [post] = slack.posts("C1")
    assert post.edits == 1
    assert "".join(block["text"]["text"] for block in post.blocks) == message.card.text + "end"


async def test_nothing_in_a_post_can_ping(slack, channel):
    text = "<!channel> <@U123> @here"
    await channel.post(outgoing(text, footer=text))
    sent = json.dumps(slack.calls("chat.postMessage"))
    assert not any(ping in sent for ping in text.split())
    assert channel.measure(text) == len(slack.posts("C1")[0].blocks[0]["text"])


@pytest.mark.parametrize(
    ("kind", "error", "raised", "advice"),
    [
        ("error", "not_in_channel", Refused, "/invite"),
        ("error", "is_archived", Refused, "Unarchive"),
        ("error", "token_revoked", Refused, "bot_token"),
        ("error", "missing_scope", Refused, "reinstall"),
        ("error", "something_new", Refused, "something_new"),
        ("error", "service_unavailable", Unavailable, "Try again"),
        ("error", "internal_error", Uncertain, "Try again"),
        ("429", "", Unavailable, "Try again"),
        ("500", "", Uncertain, "Try again"),
        ("drop", "", Uncertain, "network"),
    ],
)
async def test_a_failed_post_is_named_and_never_repeated(slack, channel, kind, error, raised, advice):
    slack.fault("chat.postMessage", kind, error=error)
    with pytest.raises(raised, match=advice) as caught:
        await channel.post(outgoing("Hello"))
    assert isinstance(caught.value, Uncertain) == (raised is Uncertain)
    assert len(slack.calls("chat.postMessage")) == 1


async def test_a_post_that_never_left_is_not_uncertain(slack, idle_host):
    await slack.close()
    await idle_host.start(slack.settings)
    with pytest.raises(Unavailable) as caught:
        await idle_host.channel.post(outgoing("Hello"))
    assert not isinstance(caught.value, Uncertain)


async def test_an_edit_of_a_deleted_message_is_gone(slack, channel):
    ref = await channel.post(outgoing("Working"))
    slack.workspace.messages.clear()
    with pytest.raises(Gone):
        await channel.edit(ref, outgoing("Done"))


@pytest.mark.parametrize("threaded", [False, True])
async def test_an_uncertain_post_is_found_if_it_arrived(slack, channel, threaded):
    thread = await slack.say("U1", "root") if threaded else None
    arrived, lost, since = outgoing("a", thread=thread or ""), outgoing("b", thread=thread or ""), time.time()
    slack.fault("chat.postMessage", "drop")
    with pytest.raises(Uncertain):
        await channel.post(arrived)
    slack.api.page_size = 1
    await slack.say("U1", "later", thread=thread)

    assert await channel.find(arrived, since) == slack.posts("C1", thread)[0].ts
    assert await channel.find(lost, since) is None


async def test_find_says_when_it_cannot_tell(slack, channel):
    with pytest.raises(CannotTell):
        await channel.find(outgoing("Psst", only_for="U1"), time.time())
    slack.fault("conversations.history", "error", error="missing_scope")
    with pytest.raises(CannotTell):
        await channel.find(outgoing("Hello"), time.time())


async def test_a_message_for_one_person_is_ephemeral(slack, channel):
    await channel.post(outgoing("Not yours", thread="1.000001", only_for="U2"))
    assert [(m.only_for, m.thread, m.text) for m in slack.ephemerals] == [("U2", "1.000001", "Not yours")]
    assert slack.workspace.messages == []


async def test_a_slash_command_is_answered_where_the_bot_cannot_post(slack, host):
    slack.workspace.outside.add("C9")
    await slack.slash("U1", "status", "C9")
    reply = outgoing("All quiet", "C9", cause=host.inbox[0].id)
    for _ in range(5):
        await host.channel.post(reply)
    assert {(m.only_for, m.text) for m in slack.ephemerals} == {("U1", "All quiet")}
    with pytest.raises(Refused, match="/invite"):
        await host.channel.post(reply)


async def test_a_response_url_at_another_origin_is_not_used(slack, host):
    slack.workspace.outside.add("C9")
    slack.api.url = slack.api.url.replace("127.0.0.1", "localhost")
    await slack.slash("U1", "status", "C9")
    with pytest.raises(Refused):
        await host.channel.post(outgoing("All quiet", "C9", cause=host.inbox[0].id))
    assert slack.ephemerals == []


async def test_retry_after_holds_one_channels_posts_only(slack, channel):
    slack.fault("chat.postMessage", "429", seconds=30)
    for _ in range(2):
        with pytest.raises(Unavailable) as caught:
            await channel.post(outgoing("Hello"))
        assert 0 < caught.value.retry_after <= 30
    await channel.edit(await channel.post(outgoing("Hello", "C2")), outgoing("Bye", "C2"))
    assert [call["channel"] for call in slack.calls("chat.postMessage")] == ["C1", "C2"]


async def test_status_edits_leave_room_for_final_ones(slack, channel):
    ref = await channel.post(outgoing("Working"))
    with pytest.raises(Unavailable) as caught:
        for step in range(200):
            await channel.edit(ref, outgoing(f"Step {step}", kind="status", live=True))
    assert caught.value.retry_after > 0

    await channel.edit(ref, outgoing("Allowed", kind="request"))
    await channel.edit(ref, outgoing("Done", kind="status"))
    assert (slack.posts("C1")[0].text, slack.api.limited) == ("Done", [])


async def test_only_the_other_copies_of_a_message_are_removed(slack, channel):
    message, since = outgoing("Working"), time.time()
    _, kept, _, other = [await channel.post(each) for each in (message, message, message, outgoing("Working"))]
    await channel.remove_copies(message, kept, since)
    assert [post.ts for post in slack.posts("C1")] == [kept, other]
