"""What the protocol allows of a login with no terminal. No real agent is told to log in, since it would call out."""

from tests.agents.test_strangers import STRANGER


async def call(gateway, verb, step, **body):
    return (await gateway.call(verb, f"/api/v1/login/{step}", json=body)).json()


async def test_an_agent_that_cannot_log_in_by_itself_says_what_to_do(make_bay, name):
    gateway = await make_bay(name).start_here()
    methods = {each["label"]: each["id"] for each in await call(gateway, "GET", "methods")}
    label, expected = {
        "claude": ("Anthropic Console", "--cli auth login --console"),
        "codex": ("Its own login, in a terminal", "codex-acp login"),
        "gemini": ("Gemini API key", "`env` of `[acp.gemini]`"),
    }[name]

    step = await call(gateway, "POST", "begin", method=methods[label])

    assert (step["then"], expected in step["text"] + step["command"]) == ("check", True)
    assert (await call(gateway, "POST", "check"))["state"] == "works"


async def test_one_that_can_is_told_to(make_bay):
    gateway = await make_bay(acp={"odd": {"command": STRANGER}}).start_here()
    [method] = await call(gateway, "GET", "methods")

    assert (await call(gateway, "POST", "begin", method=method["id"]))["then"] == "finish"
    assert await call(gateway, "POST", "finish", method="stored") == {"state": "works", "text": "Its model answers."}
    assert list(gateway.state_dir.rglob("*.tape")) == []
