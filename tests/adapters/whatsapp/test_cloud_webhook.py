"""What the Cloud API's webhook takes, skips and refuses."""

import pytest

from gateway.contracts.cards import File
from tests.support.gateway import eventually
from tests.support.whatsapp import MIA, PEOPLE, SAM
from tests.support.whatsapp_cloud import VERIFY_TOKEN

SCOPED = "US.13491208655302741918"


@pytest.fixture
async def bay(start, cloud):
    return await start(cloud)


def text(cloud, body, **options):
    return cloud.message(text={"body": body}, **options)


async def test_verification_echoes_the_challenge_only_for_the_right_token(bay, cloud):
    async def verify(token, mode="subscribe"):
        query = {"hub.mode": mode, "hub.verify_token": token, "hub.challenge": "<b>1158201444"}
        async with cloud.http.get(cloud.webhook, params=query) as response:
            return response.status, response.content_type, await response.text()

    assert await verify(VERIFY_TOKEN) == (200, "text/plain", "<b>1158201444")
    for wrong in (("",), ("naïve",), (VERIFY_TOKEN, "unsubscribe")):
        assert (await verify(*wrong))[0] == 403


async def test_bad_signatures_and_bodies_are_refused_and_reach_nothing(bay, cloud):
    batch = cloud.batch({"messages": [text(cloud, "forged")]})

    assert await cloud.deliver(batch, secret="another") == 401
    async with cloud.http.post(cloud.webhook, json=batch) as unsigned:
        assert unsigned.status == 401
    assert await cloud.deliver(batch | {"padding": "x" * 5 * 2**20}) == 413
    assert await cloud.deliver(b"not json") == 400
    for odd in ([], {"entry": "x"}, {"entry": [None, {"changes": [3, {"value": []}]}]}):
        assert await cloud.deliver(odd) == 200
    assert await cloud.deliver(cloud.batch({"messages": [text(cloud, "theirs")]}, number_id="7")) == 200

    await bay.caught_up(cloud)
    assert bay.agent.prompts == []


async def test_every_message_of_a_large_batch_runs_once_in_the_order_written_whatever_else_is_in_it(bay, cloud):
    odd = [
        None,
        {"id": "no more"},
        cloud.message("hologram", hologram={"depth": 3}),
        cloud.message("sticker", sticker={"id": "1"}),
        cloud.message("text", text="not an object"),
        cloud.message("image", image={"id": "../me/accounts"}),
        cloud.message("interactive", interactive={"type": "nfm_reply"}),
        text(cloud, "in a group", group_id="Y2FwaV9ncm91cA"),
    ]
    batch = cloud.batch(
        {"messages": [text(cloud, "second", ago=2), *odd, text(cloud, "first", ago=4)], "statuses": [{"id": 1}]},
        {"messages": [text(cloud, "half an emoji \ud83d")], "statuses": [{"id": "theirs", "status": "failed"}]},
    )
    for _ in range(2):
        assert await cloud.deliver(batch | {"padding": "x" * 3 * 10**6}) == 200
    await cloud.shows("Echo: half")
    await bay.caught_up(cloud)

    assert bay.agent.prompts == ["first", "second", "half an emoji ?"]
    assert cloud.showing("cannot read that kind of message") and not cloud.showing("!help")


async def test_a_person_is_known_by_a_business_scoped_id_alone(start, cloud):
    await start(cloud, people=PEOPLE | {"una": {"whatsapp": "us.13491208655302741918"}})
    await cloud.say("!whoami", SCOPED)
    await cloud.say("!whoami", MIA.replace("0101", "0155"), user_id=SCOPED)

    await cloud.shows("You are *una*", SCOPED, times=2)
    assert all("to" not in body for _, body in cloud.accepted)


async def test_a_person_listed_by_number_stays_known_when_meta_stops_giving_it(bay, cloud):
    await cloud.say("!whoami", SCOPED)
    await cloud.say("!whoami", SAM, user_id=SCOPED)
    await cloud.say("!whoami", SCOPED)
    await cloud.shows("You are *sam*", times=2)
    await bay.drained()

    assert len(cloud.shown) == 2


async def test_a_file_that_is_too_large_gone_or_elsewhere_is_refused_by_name(start, cloud):
    bay = await start(cloud, limits={"attachment_mb": 1})
    await cloud.say("", file=File(name="big.log", mime="text/plain", content=b"x" * (2**20 + 1)))
    await cloud.shows("over the 1 MB limit")
    await cloud.send(cloud.message("document", document={"id": "404", "filename": "old.txt"}))
    await cloud.shows("Unsupported get request")

    # The same stand-in under another name: the token must not follow an address off Meta's hosts.
    cloud.media_host = cloud.settings()["cloud"]["api_url"].replace("127.0.0.1", "localhost").removesuffix("/v26.0")
    await cloud.say("", file=File(name="a.txt", mime="text/plain", content=b"a"))
    await eventually(lambda: cloud.showing("no address of its own"))

    assert bay.agent.prompts == []
