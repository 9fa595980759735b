"""`patchbay setup gitea` and `patchbay doctor`."""

import re

from adapters.gitea.checks import SCOPES, findings
from adapters.gitea.settings import GiteaSettings
from gateway.config.loading import load_config
from gateway.contracts.settings import Settings
from tests.contracts.forge import BRANCH
from tests.support.nowhere import NOWHERE


async def test_setup_takes_only_a_token_with_the_scopes_that_it_names_and_those_are_enough(home, rig):
    home.write()
    narrow, good = rig.server.token("sam", ["read:user"]), rig.server.token("sam", re.findall("`(.*?)`", SCOPES))

    output = (await home.run("setup", "gitea", typed=[f"{rig.server.url}/api/v1/", "wrong", narrow, good])).output

    assert re.search(
        "does not accept.*lacks `write:repository`, `read:issue`, `read:org.*Signed in as sam", output, re.S
    )
    saved = load_config(home.config).adapters["gitea"][1]
    assert (saved.url, saved.token.get_secret_value()) == (rig.server.url, good)
    assert good not in home.config.read_text()
    rig.forge = rig.connect(token=good)
    pull = await rig.forge.open(rig.path, rig.path, BRANCH, "main", "Sums", "")
    assert await rig.forge.feedback(rig.path, pull.number) == []
    await rig.merge(pull.number, rig.head)


async def test_the_doctor_names_what_to_correct(gitea):
    async def report(**changes):
        found = findings(GiteaSettings(**gitea.settings | changes), Settings())
        return "\n".join([f"{each.state} {each.text}" async for each in found])

    assert await report() == "ok Signed in as sam."
    assert re.match("fault .*patchbay setup gitea", await report(token="revoked"))
    assert re.match("fault .*cannot be reached.*gitea.url", await report(url=NOWHERE))
    assert re.match("fault .*(address|gitea.url)", await report(url=f"{gitea.url}/sam/web"))
