"""What Slack's users expect beside messages: mentions, reactions, the Home tab, the shortcut and the status line."""

import pytest

from adapters.slack.checks import checks
from adapters.slack.settings import SlackSettings
from gateway.contracts.requests import Ask
from gateway.contracts.settings import Settings
from tests.adapters.slack.helpers import own_words
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.memory import Memory

PERMISSION = Ask(id="1", kind="permission", title="run a command", tool="shell", targets=("make test",))


async def request_in(memory, chat):
    await chat.say("wait")
    await eventually(lambda: memory.agent.prompts)
    memory.agent.ask(PERMISSION)
    return await chat.shows("make test")


async def with_a_builder(start, site, dm):
    memory = Memory()
    memory.agent.workspace = site
    await start(memory, workspace=str(site.root))
    await Chat(dm.slack, "C7").say("!builder start 13 --idle")
    await dm.slack.until(lambda: "started for" in dm.slack.workspace.transcript())
    return memory


async def test_a_request_in_a_channel_mentions_whoever_waits_and_a_thumb_answers_it(start, slack):
    memory, chat = await start(timing={"remind_after": 0.1}), Chat(slack, "C1", "UMIA")
    request = await request_in(memory, chat)
    await chat.shows("Still waiting")
    assert [post.body["text"][:8] for post in chat.showing("<@")] == ["<@UMIA> "] * 2

    for user, name in (("UKIM", "+1"), ("UMIA", "eyes"), ("UMIA", "+1::skin-tone-2")):
        assert memory.agent.decisions == []
        await slack.react(user, request, name)
        await memory.drained(turns=False)
    assert [decision.accepted for _, decision in await eventually(lambda: memory.agent.decisions)] == [True]


async def test_a_request_in_a_dm_mentions_nobody(start, dm):
    assert "<@" not in (await request_in(await start(), dm)).text


async def test_a_stranger_who_starts_a_thread_sees_the_notice(start, slack):
    await start()
    await slack.say("UKIM", "hello", mention=True)
    [notice] = await slack.until(lambda: slack.ephemerals)
    assert (notice.only_for, notice.thread, "no access" in notice.text) == ("UKIM", None, True)


async def test_a_slash_command_outside_is_answered_without_a_markdown_block(start, slack):
    await start()
    slack.workspace.outside.add("C5")
    await slack.slash("USAM", "help", "C5")
    [reply, *_] = await slack.until(lambda: slack.ephemerals)
    assert ("`!stop" in reply.text, "**" in reply.text, reply.blocks[0]["text"]["type"]) == (True, False, "mrkdwn")


async def test_the_home_tab_shows_each_their_own_and_its_buttons_work(start, slack, site, dm):
    memory = await with_a_builder(start, site, dm)
    await request_in(memory, dm)

    home = await slack.open_home("USAM")
    for shown in ("Needs you", "`make test`", "Builders", "`0013-market-maker` idle", "No builder has a pull request"):
        assert shown in home.text
    assert {"Allow", "Deny", "Prompt…", "Clean up"} <= set(home.buttons)
    assert (await slack.open_home("UMIA")).text.splitlines()[:-1] == ["Needs you", "Nothing needs you."]
    assert "no access" in (await slack.open_home("UKIM")).text

    await slack.press_at_home("USAM", "Allow")
    await eventually(lambda: memory.agent.decisions)
    home = await slack.press_at_home("USAM", "Refresh")
    assert ("Allow" in home.buttons, "has a spec to approve" in home.text) == (False, True)


async def test_the_shortcut_sends_any_message_to_a_builder_or_a_new_session(start, slack, site, dm):
    memory = await with_a_builder(start, site, dm)
    await dm.ask("!new")
    slack.workspace.outside.add("C5")
    slack.workspace.names |= {"UKIM": "Kim", "C5": "support"}
    report = await slack.say("UKIM", "export is broken", "C5", files=[("log.txt", b"boom")], deliver=False)

    await slack.submit("USAM", await slack.use_shortcut("USAM", report, "C5"), "0013-market-maker", "fix it")
    assert "**0013-market-maker**" in (await dm.shows("Echo: fix it")).text
    assert dm.showing("📨 To `0013-market-maker`: fix it")
    assert 'Forwarded, from "@Kim in #support", with "log.txt":\n```\nexport is broken' in memory.agent.prompts[0]

    form = await slack.use_shortcut("USAM", report, "C5")
    for _ in range(2):  # as after an acknowledgement that was lost
        await slack.submit("USAM", form, "A new session", "!stop is no command here")
    root = await dm.shows("To a new session")
    assert root.text == "📨 To a new session: !stop is no command here\n\n> **@Kim in #support:** export is broken"
    thread = Chat(slack, dm.channel)
    thread.thread = root.ts
    await thread.shows("Echo: !stop")
    await thread.say("and then?")
    await thread.shows("Echo: and then?")
    assert [own_words(each) for each in memory.agent.prompts[1:2]] + memory.agent.prompts[2:] == [
        "!stop is no command here",
        "and then?",
    ]

    members = await slack.use_shortcut("UMIA", report, "C5")
    assert [option["text"]["text"] for option in members["blocks"][0]["element"]["options"]] == ["A new session"]
    await slack.submit("UMIA", members | {"private_metadata": "forgotten"}, "A new session", "")
    assert "open for too long" in slack.replies[0]["errors"]["words"]


async def test_a_builder_that_is_called_into_a_thread_and_its_own_session_hear_each_other(start, site, dm, thread):
    memory = await with_a_builder(start, site, dm)
    for said in ("plan it", "!whoami", "!to 13", "go on"):
        await thread.say(said)
        await memory.drained()

    _, guests, own = memory.agent.prompts
    assert [words in guests for words in ("```\nplan it", "Echo: plan it", "whoami", "Done")] == [
        True,
        True,
        False,
        False,
    ]
    assert (own.count("Earlier in the thread", 0, own.index("Echo: [QUOTED]")), "whoami" in own) == (1, False)


@pytest.mark.parametrize(("user", "cause"), [("UKIM", "no access"), ("USAM", "lacks the scope im:write")])
async def test_a_shortcut_that_cannot_work_says_why(start, slack, user, cause):
    await start()
    slack.api.scopes = [scope for scope in slack.api.scopes if scope not in cause]
    form = await slack.use_shortcut(user, await slack.say("UJO", "hello", deliver=False))
    assert ("submit" in form, cause in form["blocks"][0]["text"]["text"]) == (False, True)


@pytest.mark.parametrize("is_an_agent", [True, False])
async def test_slacks_own_status_line_follows_the_turn_where_it_is_offered(start, slack, thread, is_an_agent):
    slack.api.scopes += ["assistant:write"] * is_an_agent
    memory = await start()
    await thread.press(await request_in(memory, thread), "Allow")
    await eventually(lambda: memory.agent.decisions)
    await memory.drained(turns=False)
    stop = {"type": "agent_session_stopped", "channel": thread.channel, "thread_ts": thread.thread, "user": "USAM"}
    assert await slack.emit(stop | {"event_ts": "1.1"})
    await thread.shows("Stopped by sam")
    await memory.drained()

    shown = [status for *_, status in slack.api.statuses]
    assert (shown[:3], shown[-1:]) == (
        (["processing", "suspended", "processing"], ["active"]) if is_an_agent else ([], [])
    )


async def test_doctor_notices_another_installation_and_names_what_an_older_one_lacks(host, slack, tmp_path):
    slack.api.scopes.remove("im:write")
    found = {each.subject: each async for each in checks(SlackSettings(**slack.settings), Settings(state_dir=tmp_path))}

    connections, scopes = found["Slack connections"], found["Slack scopes"]
    assert (connections.state, "another installation" in connections.text) == ("fault", True)
    assert (scopes.state, "`im:write` (for the shortcut)" in scopes.text) == ("warning", True)
