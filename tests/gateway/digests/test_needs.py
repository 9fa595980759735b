"""`!needs` has each thing that waits, with a button that deals with it, for whoever may press that."""

from gateway.contracts.requests import Ask
from tests.adapters.vscode.conftest import connect  # noqa: F401
from tests.support.gateway import eventually
from tests.support.memory import PEOPLE, THERE


async def needs(client, *texts):
    """Its rows, once they are exactly those with these texts."""
    rows = []

    async def match():
        rows[:] = (await client.read("needs")).rows
        return len(rows) == len(texts) and all(text in row.text for text, row in zip(texts, rows, strict=True))

    try:
        await eventually(match, timeout=20)
    except TimeoutError:
        raise AssertionError(f"{[row.text for row in rows]} are not {texts}") from None
    return rows


def button(row, label):
    [action] = [action for action in row.menu if action.label == label]
    return f"!{action.command}"


async def test_requests_and_failures_are_for_those_who_can_deal_with_them(start, connect):  # noqa: F811
    memory = await start(people=PEOPLE | {"vic": {"role": "viewer"}}, timing={"interrupted_after": 0.05})
    sam, mia, vic = [await connect(memory, name) for name in ("sam", "mia", "vic")]
    assert await memory.ask("!needs me?") == "Nothing needs you."
    await memory.keep_busy()
    memory.agent.ask(Ask(id="1", kind="permission", title="read", targets=("payroll.csv",)))
    [asking] = await needs(sam, "payroll.csv")
    await needs(mia)
    await sam.ask("editor", button(asking, "Deny"))
    await needs(sam)

    await memory.say("wait some more")
    await memory.channel.shows("Queued behind")
    memory.agent.finish("", state="unfinished")
    [parked] = await needs(sam, "did not finish a turn, and has 1 prompt on hold")
    await sam.ask("editor", button(parked, "Run it anyway"))
    await eventually(lambda: memory.agent.prompts[1:])
    await needs(sam)
    memory.agent.finish("", state="failed")
    [first] = await needs(sam, "failed")
    assert "someone else's" in (await mia.ask("editor", button(first, "Dismiss"))).text
    assert "Continue" in (await sam.ask("editor", "!needs")).rows[0].actions[0].label
    await sam.send("editor", button(first, "Continue"))
    await needs(sam)
    await memory.drained()

    await memory.say("wait for Mia", THERE, "mia")
    await eventually(lambda: "wait for Mia" in memory.agent.prompts)
    memory.agent.finish("", state="unfinished")
    [hers] = await needs(mia, "was interrupted")
    await needs(sam, "was interrupted")
    await needs(vic)
    assert "another has followed it" in (await sam.ask("editor", button(first, "Dismiss"))).text
    mia.views.clear()
    await sam.ask("editor", button(hers, "Dismiss"))
    await eventually(lambda: "needs" in mia.views)
    await needs(mia)
    assert "Needs you" not in await memory.ask("!digest")
