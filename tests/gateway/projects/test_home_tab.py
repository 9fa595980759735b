"""Slack's shortcut and Home tab, with a gateway of its own, real OpenCode and real Gitea."""

from tests.support.gateway import eventually
from tests.support.hosting import host_on
from tests.support.model import bash

WORK = bash("cd web && echo mended >export.js && git add -A && git commit -qm Mend")


async def test_a_report_goes_to_a_builder_by_the_shortcut_and_is_merged_from_home(
    make_gateway, slack, dm, thread, gitea, site, model, monkeypatch
):
    monkeypatch.setattr(model, "_default", [{"tools": [WORK]}, {"text": "It is mended."}])
    web = host_on(gitea, site, "web")
    await make_gateway(gitea=gitea.settings, projects={"check_pulls_every": 0.5}).start()
    await slack.connected()
    await thread.say("!builder start 13 --idle")
    await thread.shows("started for")

    report = await slack.say("UKIM", "the export is empty", "C5", deliver=False)
    await slack.submit("USAM", await slack.use_shortcut("USAM", report, "C5"), "0013-market-maker", "mend this")
    await dm.shows("It is mended.")
    assert any(told.startswith("mend this") and "the export is empty" in told for told in model.prompts())

    await thread.say("!pr open 13")
    await thread.shows("📬")
    web.status(web.pull(1)["head"]["sha"], "test", "passed")
    await thread.shows("is ready to merge")
    home = await slack.open_home("USAM")
    assert "|web#1>" in home.text.partition("Pull requests")[2]
    await slack.press_at_home("USAM", "Merge web#1")
    await eventually(lambda: web.pull(1)["merged"])
