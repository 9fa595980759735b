"""The subscription without which Meta delivers nothing."""

from tests.gateway.cli.conftest import home, quiet  # noqa: F401
from tests.support.whatsapp_cloud import APP_ID


async def test_doctor_finds_an_app_that_hears_nothing_and_setup_subscribes_it(home, start, cloud):  # noqa: F811
    bay = await start(cloud)
    home.write(whatsapp=cloud.settings())
    cloud.subscribed.remove(APP_ID)
    assert await cloud.deliver(cloud.batch({"messages": [cloud.message(text={"body": "unheard"})]})) is None
    assert "fault WhatsApp subscription: The app is not subscribed" in await home.doctor()

    cloud.may_manage = False
    refused = await home.run("setup", "whatsapp", typed=[""] * 4)
    assert "Give the token `whatsapp_business_management`" in refused.output

    cloud.may_manage = True
    assert "✓ WhatsApp subscription" in (await home.run("setup", "whatsapp", typed=[""] * 4)).output
    await cloud.say("heard")
    await cloud.shows("Echo: heard")
    assert bay.agent.prompts == ["heard"]
