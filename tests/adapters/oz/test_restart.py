"""A gateway process that is killed while Oz works."""

from tests.support.chat import Chat
from tests.support.gateway import Gateway, eventually


async def test_runs_survive_a_kill_with_one_launch_and_one_answer(
    slack, warp, cli, section, workspace, store, shared_redis, tmp_path
):
    settings = {"workspace": str(workspace), "redis_url": shared_redis.url, "slack": slack.settings, "oz": section}
    settings["opencode"] = {"command": "false"}  # Oz needs none
    gateway, cloud, local = Gateway(tmp_path / "gateway", **settings), Chat(slack, "C1"), Chat(slack, "C1")
    try:
        await gateway.start()
        await slack.connected()
        await local.say("!oz run work")
        await cloud.say("!oz cloud work")
        await cloud.press(await cloud.shows("spends Warp credits"), "Confirm")
        await eventually(lambda: warp.launches and cli.runs)
        gateway.kill()
        warp.move("SUCCEEDED", "Finished meanwhile")
        cli.release()

        await gateway.start_here()
        for chat, answer in ((cloud, "Finished meanwhile"), (local, "Released")):
            await chat.shows(answer)
            await chat.settles()
            assert len(chat.showing(answer)) == 1
        assert (len(warp.launches), len(cli.runs)) == (1, 1)
    finally:
        await gateway.close()
