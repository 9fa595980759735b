"""What `!needs` has of projects, checks and pull requests, from a spec to its merge."""

from tests.adapters.vscode.conftest import connect  # noqa: F401
from tests.gateway.digests.test_needs import button, needs
from tests.support.gateway import eventually

STARTS = ("0012 Slack gateway** is ready to start", "0014 Ironman Training** is ready to start")
REST = ("0015 Rate limits** has a spec to approve", *STARTS)


async def test_an_approval_is_beneath_the_text_that_it_is_for(proposing, connect, site):  # noqa: F811
    it = await proposing()
    sam, mia = await connect(it), await connect(it, "mia")
    spec, _, market, _ = await needs(sam, REST[0], STARTS[0], "0013 Market maker** is ready to start", STARTS[1])
    await needs(mia)
    assert button(spec, "Read the spec") == f"!{spec.more}"
    shown = await sam.read(spec.more)
    assert "Ten a second." in shown.text
    (site.root / ".ai/projects/ai-dev/limits/spec.md").write_text("A thousand a second.\n")
    changed = await sam.ask("editor", f"!{shown.actions[0].command}")
    assert "nothing was approved" in changed.text
    await sam.ask("editor", f"!{changed.actions[0].command}")
    await sam.send("editor", button(market, "Start"))
    await needs(sam, *STARTS)


async def test_a_builders_work_from_a_red_check_to_its_merge(proposing, connect):  # noqa: F811
    it = await proposing(check="test ! -e broken || { echo 'Error: 2 is not 3'; exit 1; }")
    sam, mia = await connect(it), await connect(it, "mia")
    await it.build()
    await it.turn("cd web && touch broken")
    red, *_ = await needs(sam, "The check of `0013-market-maker` failed", *REST)
    assert "2 is not 3" in (await sam.read(red.more)).text
    assert "someone else's" in await mia.read(red.more)
    await needs(mia)
    await sam.ask("editor", button(red, "Fix"))
    still, *_ = await needs(sam, "still fails", *REST)
    assert [action.label for action in still.menu] == ["Run again"]

    await it.turn("cd web && mv broken cart.js && git add -A && git -c user.name=S -c user.email=s@x commit -m Cart")
    work, *_ = await needs(sam, "has work to propose · 1 commit in `web`", *REST)
    await sam.send("editor", button(work, "Open a pull request"))
    await it.news("📬")
    it.head = (await it.pull()).seen.request.head
    await needs(sam, *REST)
    sam.views.clear()
    await it.red()
    await eventually(lambda: "needs" in sam.views)
    failing, *_ = await needs(sam, "a check has failed", *REST)
    await sam.ask("editor", button(failing, "Fix"))
    unmended, *_ = await needs(sam, "a check has failed", *REST)
    assert [action.label for action in unmended.menu] == ["Fix again"]

    await it.green()
    ready, *_ = await needs(sam, "ready to merge", *REST)
    newer = it.push({"cart.js": "two\n"})
    assert "Nothing was merged" in (await sam.ask("editor", button(ready, "Merge"))).text
    await it.green(newer, times=2)
    ready, *_ = await needs(sam, f"ready to merge at `{newer[:7]}`", *REST)
    assert "Merged" in (await sam.ask("editor", button(ready, "Merge"))).text
    asked, *_ = await needs(sam, "as committed?", *REST)
    await sam.ask("editor", f"!allow {asked.actions[0].command.split()[1]}")
    merged, *_ = await needs(sam, "is merged, and waits to be checked", *REST)
    await sam.ask("editor", button(merged, "Mark as integrated"))
    await needs(sam, *REST)
