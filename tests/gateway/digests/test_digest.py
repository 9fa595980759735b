"""A digest of a real workspace, and acting on it."""

from tests.support.chat import Chat
from tests.support.model import bash, script


async def test_what_needs_a_person_comes_first_and_can_be_acted_on(gateway, slack, dm, terminal, site, model):
    await terminal.ask("!builder start 12 --idle")
    await terminal.ask(f"!to 12 {script({'tools': [bash('touch ai-dev/draft')]}, {'text': 'Drafted **it**.'})}")
    failing = Chat(slack, "C1")
    await failing.say("Port it #unauthorized")
    await failing.shows("has expired")
    await terminal.send("Clean up #permission")
    await terminal.open_request()

    digest = await dm.ask("!digest")
    needs, finished, changed = digest.split("\n\n")[1:]
    assert [line.rpartition(" · ")[2] for line in needs.splitlines()] == [
        "`1 allow` or `1 deny`",
        "`2 show` or `2 approve`",
        "`3 continue`",
        "`4 show` or `4 continue`",
    ]
    assert "run this command `rm -rf build`" in needs
    assert "`0012-slack-gateway` has 1 uncommitted file" in needs
    assert "`0012-slack-gateway`: Drafted it." in finished
    assert "planned → implementing" in changed and "spent in 24h" in changed

    assert "Allowed by sam" in await dm.ask("1 Allow")
    assert "settled already" in await dm.ask("1. allow")
    await dm.say("2 show")
    await dm.press(await dm.shows("Ten a second."), "Approve")
    await dm.shows("is now specified")
    await dm.say("3 continue with the other key")
    await failing.shows("with the other key", times=2)

    assert "Nothing needs you" in await Chat(slack, "DMIA", "UMIA").ask("!digest")
