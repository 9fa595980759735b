import json
import time

import pytest

from adapters.slack import backfill
from adapters.slack.cursor import BackfillCursor
from bindings.store import DAY
from tests.adapters.slack.helpers import at, both_modes


@both_modes
async def test_what_was_said_while_we_were_stopped_arrives_in_order(slack, host, settings):
    await host.stop()
    slack.api.page_size = 2
    stamps = [await slack.say("U1", f"dm {number}", "D1", deliver=False) for number in range(5)]
    root = await slack.say("U1", "root", mention=True, deliver=False)
    await slack.say("U1", "reply 1", thread=root, deliver=False)
    await slack.say("U1", "reply 2", thread=root, deliver=False, subtype="thread_broadcast")
    last = await slack.say("U1", "reply 3", thread=root, deliver=False)

    await host.start(settings)
    await host.caught_up(last)
    assert host.texts == [*(f"dm {number}" for number in range(5)), "root", "reply 1", "reply 2", "reply 3"]
    assert [message.at for message in host.inbox[:5]] == [float(ts) for ts in stamps]
    assert host.inbox[5].addressed


async def test_a_gap_in_the_socket_shows_and_is_filled(slack, idle_host):
    host, old_root = idle_host, await slack.say("U1", "before our first start", deliver=False)
    host.bound = [at("C1", old_root)]
    await host.start(slack.settings)
    await host.caught_up(host.started)

    slack.refuse_sockets = True
    await slack.drop_socket()
    await host.health("down")
    await slack.say("U1", "a DM", "D1", deliver=False)
    last = await slack.say("U1", "in a bound thread", thread=old_root, deliver=False)
    slack.refuse_sockets = False

    await host.caught_up(last)
    assert sorted(host.texts) == ["a DM", "in a bound thread"]
    assert host.channel.health().state == "up"


async def test_a_mention_in_an_older_thread_that_is_not_bound_is_fetched(slack, idle_host):
    host, old_root = idle_host, await slack.say("U2", "before our first start", deliver=False)
    await host.start(slack.settings)
    await host.caught_up(host.started)
    await host.stop()
    last = await slack.say("U1", "can you fix this?", thread=old_root, mention=True, deliver=False)

    await host.start(slack.settings)
    await host.caught_up(last)
    assert host.texts == ["can you fix this?"]


async def test_over_http_what_slack_could_not_deliver_is_fetched_unprompted(slack, idle_host, monkeypatch):
    monkeypatch.setattr(backfill, "_SWEEP_SECONDS", 0.05)
    await idle_host.start(slack.http_settings)
    await idle_host.caught_up(idle_host.started)
    await slack.say("U1", "while the proxy was down", "D1", deliver=False)
    await slack.until(lambda: idle_host.texts == ["while the proxy was down"])


async def test_a_fetched_message_equals_the_live_one(slack, host):
    root = await slack.say("U1", "root", "D1", files=[("a.txt", b"a")])
    last = await slack.say("U1", "reply", "D1", thread=root)
    await slack.drop_socket()
    await host.caught_up(last)
    live, fetched = host.submitted[:2], host.submitted[2:]
    assert {m.but(at=0) for m in fetched} == {m.but(at=0) for m in live}


async def test_a_message_that_could_not_be_stored_is_fetched(slack, host):
    slack.retries, slack.ack_timeout, host.failing = 0, 0.1, True
    with pytest.raises(AssertionError, match="never acknowledged"):
        await slack.say("U1", "hello", "D1")
    host.failing = False
    await slack.until(lambda: host.texts == ["hello"])


async def test_the_cursor_waits_for_a_failing_conversation_and_the_others_do_not(slack, host):
    fault = slack.fault("conversations.history", "500", times=999, when=lambda args: args["channel"] == "D1")
    first = await slack.say("U1", "stuck", "D1", deliver=False)
    await slack.say("U1", "free", "D2", deliver=False)
    await slack.drop_socket()
    await slack.until(lambda: host.texts == ["free"])
    assert host.cursor < float(first)

    fault.release()
    await host.caught_up(first)
    assert host.texts == ["free", "stuck"]


async def test_refusals_are_tolerated(slack, host):
    root = await slack.say("U1", "seen", "D1")
    await host.stop()
    slack.fault("users.conversations", "error", error="missing_scope")
    slack.fault("conversations.replies", "error", error="missing_scope")
    host.bound = [at("C1", root)]
    last = await slack.say("U1", "missed", "D1", deliver=False)

    await host.start(slack.settings)
    await host.caught_up(last)
    assert host.texts == ["seen", "missed"]


async def test_a_bad_token_does_not_close_the_gap(slack, host):
    slack.fault("conversations.history", "error", times=99, error="token_revoked")
    missed = await slack.say("U1", "missed", "D1", deliver=False)
    await slack.drop_socket()
    await host.health("down")
    assert host.cursor < float(missed)


async def test_a_live_reply_lets_its_thread_go_first(slack, host):
    slack.fault("users.conversations", "delay", seconds=60)
    root = await slack.say("U1", "root", mention=True, deliver=False)
    await slack.say("U1", "missed", thread=root, deliver=False)
    await slack.drop_socket()

    await slack.say("U1", "live", thread=root)
    assert host.texts == ["root", "missed", "live"]


async def test_a_live_message_does_not_wait_for_a_stuck_fetch(slack, host):
    fault = slack.fault("conversations.history", "delay", times=9, seconds=60)
    missed = await slack.say("U1", "missed", "D1", deliver=False)
    await slack.drop_socket()

    await slack.say("U1", "live", "D1")
    assert (host.texts, slack.unacked) == (["live"], [])
    fault.release()
    await host.caught_up(missed)
    assert host.texts == ["live", "missed"]


@pytest.mark.parametrize(("first_start", "stored_until", "since"), [(1, 1, 1), (3, 1, 1 + 120 / DAY), (30, 20, 7)])
async def test_how_many_days_back_it_looks(idle_host, first_start, stored_until, since):
    now = time.time()
    position = {"first_start": now - first_start * DAY, "stored_until": now - stored_until * DAY}
    idle_host.storage["cursor"] = json.dumps(position)
    assert await BackfillCursor(idle_host).since() == pytest.approx(now - since * DAY, abs=60)
