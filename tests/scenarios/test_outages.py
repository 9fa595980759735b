"""OpenCode's stream, Slack and Redis misbehave while the gateway stays up."""

import pytest

from bindings.store import Store
from tests.support.chat import Chat
from tests.support.gateway import eventually
from tests.support.model import bash, script
from tests.support.opencode import OpenCodeServer


@pytest.fixture
async def behind_proxy(make_gateway, slack, proxy, opencode):
    async def start(**options):
        settings = {"url": proxy.url, "password": opencode.password, **options}
        gateway = await make_gateway(opencode=settings).start_here()
        await slack.connected()
        return gateway

    return start


async def is_idle(opencode_api, model):
    return model.requests[-1]["session"] not in (await opencode_api.get("/session/status")).json()


async def state_of(gateway, kind, name, state):
    return (await gateway.readiness())[kind][name]["state"] == state


async def test_an_ending_missed_while_the_stream_was_cut_is_fetched(behind_proxy, proxy, dm, model, opencode_api):
    gateway = await behind_proxy()
    await dm.say(script({"gate": "cut", "text": "Missed ending"}))
    await dm.say("queued behind it")
    await eventually(lambda: model.reached("cut"))
    proxy.refuse_streams = True
    proxy.cut_streams()
    await eventually(lambda: state_of(gateway, "agents", "opencode", "down"))
    model.release("cut")
    await eventually(lambda: is_idle(opencode_api, model))
    proxy.refuse_streams = False
    await dm.shows("Echo: queued behind it")
    await dm.settles()
    assert len(dm.showing("Missed ending")) == 1


async def test_a_mute_stream_is_noticed_and_the_request_recovered(behind_proxy, proxy, dm, model):
    await behind_proxy(stall_after=1)
    await dm.say(script({"gate": "mute", "tools": [bash("rm -f junk")]}, {"text": "Heard after all"}))
    await eventually(lambda: model.reached("mute"))
    proxy.mute_streams()
    model.release("mute")
    request = await dm.shows("May the agent")
    proxy.mute_streams()
    await dm.press(request, "Allow")
    await dm.shows("Heard after all")


@pytest.mark.parametrize("call", [b"POST /session?", b"/prompt_async"])
async def test_a_call_whose_reply_is_lost_is_not_repeated(behind_proxy, proxy, dm, model, opencode_api, call):
    await behind_proxy()
    proxy.lose_reply_to, prompt = call, f"lost reply {len(call)}"
    await dm.say(prompt)
    await dm.shows(f"Echo: {prompt}")
    assert proxy.lose_reply_to is None
    assert model.prompts().count(prompt) == 1
    assert [session["title"] for session in (await opencode_api.get("/session")).json()].count(prompt) == 1


async def test_prompts_wait_for_an_unreachable_agent_and_stop_does_not(behind_proxy, proxy, dm, thread, opencode_api):
    gateway = await behind_proxy()
    await thread.say("#slow")
    await thread.shows("sleep 60")
    proxy.refuse_all = True
    proxy.cut_all()
    await dm.say("patient prompt")
    await dm.shows("Your prompt is kept")
    await thread.say("!stop")
    await thread.shows("will be told when it is back")
    assert (await gateway.call("GET", "/readyz")).status_code == 200
    proxy.refuse_all = False
    await dm.shows("Echo: patient prompt")
    await thread.say("next")
    await thread.shows("Echo: next")
    assert len(thread.showing("Stopped by sam")) == 1


async def test_a_turn_typed_in_opencode_while_we_were_down_is_reported(make_gateway, slack, dm, model, opencode_api):
    gateway = await make_gateway().start_here()
    await slack.connected()
    await dm.say("before")
    await dm.shows("Echo: before")
    await dm.settles()
    await gateway.stop()
    body = {"parts": [{"type": "text", "text": "meanwhile"}]}
    await opencode_api.post(f"/session/{model.requests[-1]['session']}/message", json=body)
    await gateway.start_here()
    await dm.shows("Echo: meanwhile")
    assert len(dm.showing("Echo: before")) == 1


async def test_an_attached_server_that_never_asks_and_has_no_model_is_pointed_out_once(make_gateway, model, tmp_path):
    lacking = dict.fromkeys(("permission", "provider", "model", "small_model"))
    server = OpenCodeServer(tmp_path / "careless", model.url, lacking).start()
    try:
        gateway = make_gateway(opencode={"url": server.url, "password": server.password}, workspace="~", slack=None)
        for prompt in ("one", "two"):
            terminal = await (await gateway.start_here()).terminal()
            assert "No providers" in (await terminal.ask(prompt)).text
            await gateway.stop()
    finally:
        server.stop()
    no_model, never_asks = terminal.cards("notice")
    assert "auth login" in no_model.text
    assert '"permission": {"bash": "ask"}' in never_asks.text


async def test_a_wrong_password_is_named(make_gateway, slack, dm, opencode):
    await make_gateway(opencode={"url": opencode.url, "password": "not-the-one"}).start_here()
    await slack.connected()
    await dm.say("hello")
    await dm.shows("[opencode] password")
    await dm.say("!stop")
    await dm.settles()


async def test_a_slow_first_post_does_not_double_the_answer(gateway, slack, dm):
    slack.fault("chat.postMessage", "delay", seconds=0.5)
    await dm.say(script({"text": "Hello"}))
    await dm.shows("Hello")
    await dm.settles()
    assert len(dm.posts) == 2


async def test_refused_edits_hold_up_neither_events_nor_the_answer(gateway, slack, dm):
    slack.fault("chat.update", "429", times=1000, seconds=30)
    reads = [["glob", {"pattern": f"*{number}"}] for number in range(25)]
    await dm.say(script({"tools": reads}, {"tools": reads[:3]}, {"text": "Got through"}))
    await dm.shows("Got through")
    assert len(slack.calls("chat.update")) <= 1


@pytest.mark.parametrize("fault", ["drop", "500", "429"])
async def test_an_answer_is_posted_once_whatever_slack_does(gateway, slack, dm, thread, fault):
    slack.fault("chat.postMessage", fault, when=lambda call: "Precious" in str(call))
    await dm.say(script({"text": "Precious"}))
    await dm.say("second")
    await dm.shows("Echo: second")
    assert [text.split("\n")[0] for text in dm.texts if "$" in text] == ["Precious", "Echo: second"]


async def test_what_slack_refuses_is_set_aside_visibly_and_can_be_retried(gateway, slack, dm, thread):
    slack.fault("chat.postMessage", "error", error="is_archived", when=lambda call: "Precious" in str(call))
    await thread.say(script({"text": "Precious"}))
    await thread.shows("The answer could not be sent")
    assert "1 message could not be sent" in await dm.ask("!status")
    assert (await gateway.readiness())["redis"]["set_aside"] == 1
    await dm.ask("!outbox retry")
    await thread.shows("Precious")


async def test_messages_from_a_socket_outage_are_handled_once(gateway, slack, dm, thread, model):
    await thread.say("before the gap")
    await thread.shows("Echo: before the gap")
    slack.refuse_sockets = True
    await slack.drop_socket()
    await eventually(lambda: state_of(gateway, "channels", "slack", "down"))
    await dm.say("gap dm", deliver=False)
    await thread.say("gap reply", deliver=False)
    slack.refuse_sockets = False
    await dm.shows("Echo: gap dm")
    await thread.shows("Echo: gap reply")
    assert [model.prompts().count(prompt) for prompt in ("before the gap", "gap dm", "gap reply")] == [1, 1, 1]


async def test_signed_http_mode_runs_a_turn(make_gateway, slack):
    gateway = await make_gateway(slack=slack.http_settings).start_here()
    slack.webhook = f"{gateway.url}/webhooks/slack"
    thread = Chat(slack, "C1")
    await thread.say("#permission")
    await thread.press(await thread.shows("May the agent"), "Allow")
    await thread.shows("Removed the build directory.")


async def test_while_redis_is_full_nothing_is_acknowledged(gateway, terminal):
    await gateway.parts[Store].redis.config_set("maxmemory", 1)
    refused = await gateway.call("POST", "/api/v1/conversations/terminal/messages", json={"id": "1", "text": "lost?"})
    statuses = [(await gateway.call("GET", path)).status_code for path in ("/readyz", "/healthz")]
    assert [refused.status_code, *statuses] == [503, 503, 200]
    await gateway.parts[Store].redis.config_set("maxmemory", 0)
    assert (await terminal.ask("recovered")).text == "Echo: recovered"
