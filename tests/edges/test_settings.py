"""An id in the settings that can match nothing stops the start, and `doctor` names it."""

import pytest

from gateway.contracts.errors import Refused
from tests.gateway.cli.conftest import Home, quiet  # noqa: F401
from tests.support.nowhere import NOWHERE
from tests.support.slack_workspace import BOT_USER


def schedule(**keys):
    return {"schedules": {"morning": {"when": "weekdays 9:00", **keys}}}


@pytest.fixture
def make(make_gateway, store, shared_redis, cloud):
    opencode = {"url": NOWHERE, "servers": {name: {"url": NOWHERE} for name in ("big", "small")}}
    defaults = {"redis_url": shared_redis.url, "opencode": opencode, "whatsapp": cloud.settings()}
    return lambda **settings: make_gateway(**defaults | settings)


@pytest.mark.parametrize(
    ("settings", "told"),
    [
        ({"people": {"kim": {"slack": "@kim"}}}, r"people.kim.slack: `@kim` is not a Slack member ID.*profile"),
        ({"people": {"kim": {"slack": ["UKIM", "will"]}}}, "people.kim.slack: `will`"),
        ({"people": {"kim": {"whatsapp": "021 555 0100"}}}, "people.kim.whatsapp: .*country code"),
        ({"people": {"kim": {"slak": "UKIM"}}}, "people.kim.slak is not a setting. Did you mean slack"),
        ({"people": {"kim": {"opencode": "kim"}}}, "people.kim.opencode: nobody writes through"),
        (schedule(to="slack/#general"), "schedules.morning: `#general` is not a Slack channel ID"),
        (schedule(to="whatsapp/Family"), "schedules.morning: `Family` is not a WhatsApp"),
        (schedule(to="whatsapp/120363000000000001@g.us"), "schedules.morning: .*Groups need a linked device"),
        (schedule(person="kim"), "schedules.morning: Nobody is called"),
        ({"projects": {"servers": {"bgi": ["14"]}}}, "projects.servers.bgi names no server"),
        ({"projects": {"servers": {"big": ["14"], "small": ["0014"]}}}, "both big and small have `0014`"),
    ],
)
async def test_it_stops_the_start(make, settings, told):
    with pytest.raises(Refused, match=told):
        await make(**settings).start_here()


async def test_doctor_says_the_same(make):
    report = await Home(make(people={"kim": {"slack": "@kim"}}).folder).doctor()

    assert "fault Settings: In the settings, people.kim.slack: `@kim` is not a Slack member ID" in report


async def test_doctor_looks_up_what_is_well_formed(make, slack, site, opencode):
    slack.api.nobody.add("U0TYPO")
    slack.workspace.outside.add("C0ELSE")
    people = {"sam": {"slack": "USAM"}, "kim": {"slack": ["U0TYPO", BOT_USER], "whatsapp": "+15555550100"}}
    server = {"url": opencode.url, "password": opencode.password}
    gateway = make(
        workspace=str(site.root),
        opencode=server | {"servers": {"big": {"url": NOWHERE}}},
        projects={"servers": {"big": ["#14", "AI-dev", "0041", "tri-trainig"]}},
        people=people,
        whatsapp=None,
        **schedule(to="slack/C0ELSE"),
    )

    report = await Home(gateway.folder).doctor()

    about_ids = [line for line in report.splitlines() if "people." in line or "servers.big" in line or "IDs" in line]
    assert len(about_ids) == 6, report
    for told in (
        "people.kim.slack = U0TYPO`: Nobody in this Slack workspace",
        f"people.kim.slack = {BOT_USER}`: That is an app",
        "schedules.morning.to = slack/C0ELSE`: Patchbay is not in that Slack channel",
        "`people.kim.whatsapp` has no effect",
        "`0041` in `projects.servers.big` is no project",
        "Did you mean `tri-training`?",
    ):
        assert told in report
