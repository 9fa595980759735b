"""A proposal moves its project as a pull request does. The workspace is a real one, behind OpenCode."""

import re

import pytest

from bindings.builders import Builder, BuilderStore
from bindings.ids import Conversation
from bindings.store import Store, Transaction
from tests.adapters.oxygenhub.conftest import polled
from tests.support.gateway import eventually
from tests.support.oxygenhub_content import proposal


@pytest.fixture
def workspace(site):
    return site.root


async def test_opening_implements_a_project_and_landing_asks_once_for_committed(make_gateway, slack, dm, site, hub):
    listing = site.root / ".ai/projectlist.md"
    listing.write_text(listing.read_text().replace("status: planned", "status: implementing"))
    section = {"hubs": {"work": hub.settings}, "poll_every": 0.1}
    gateway = await make_gateway(oxygenhub=section, projects={"check_pulls_every": 0.1}).start_here()
    await slack.connected()
    await dm.ask("!whoami")
    home, tx = Conversation(channel="slack", place="DSAM"), Transaction()
    gateway.parts[BuilderStore].put(tx, Builder(name="api", project="0012", session="none", home=home))
    await gateway.parts[Store].commit(tx)

    first, second = proposal(20, "API", source="builder/api"), proposal(21, "UI", source="0012-ui")
    hub.calc["proposals"][:0] = [proposal(22, "Fix issue 14", source="14-fix"), second, first]
    assert (await dm.shows("Slack gateway** is now implemented")).buttons == ["Undo"]

    # This one is opened and landed between two polls.
    first["state"] = "landed"
    hub.calc["proposals"].insert(0, proposal(23, "Maker", source="sam/0013", state="landed"))
    await dm.shows("0013 Market maker** as committed?")
    assert not dm.showing("gateway** as committed?")
    second["state"] = "landed"
    question = await dm.shows("gateway** as committed?")
    await dm.press(question, "Confirm")
    await eventually(lambda: "status: committed" in listing.read_text())
    await polled(hub)
    assert len(dm.showing("gateway** as committed?")) == 1
    assert re.findall(r"status: (\w+)", listing.read_text()) == [
        "committed",
        "implemented",
        "implementing",
        "conceived",
    ]
