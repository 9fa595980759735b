from gateway.contracts.requests import Ask


async def test_a_turn_and_its_request_need_no_command_that_hosted_servers_deny(start, store, shared_redis):
    await store.redis.execute_command("ACL", "SETUSER", "app", "on", ">open-sesame", "~*", "&*", "+@all", "-@dangerous")
    memory = await start(redis_url=shared_redis.url.replace("://", "://app:open-sesame@"))
    await memory.keep_busy()
    memory.agent.ask(Ask(id="p", kind="permission", title="run this command", tool="shell", targets=("ls",)))
    await memory.channel.shows("May the agent run this command?")
    assert "1 request waiting" in await memory.ask("!inbox")
    memory.agent.finish("Over")
    await memory.channel.shows("Over")
