"""`patchbay setup github` and `patchbay doctor`."""

import os
import re

import pytest

from adapters.github.checks import findings
from adapters.github.settings import GitHubSettings
from gateway.config.loading import load_config
from gateway.contracts.settings import Settings
from gateway.toolkit.sandbox import Sandbox
from tests.support.nowhere import NOWHERE


@pytest.fixture
def gh(tmp_path, github, home, monkeypatch):
    """A `gh` that is logged in as kim. Gives the file in which it notes that it was run."""
    (program := tmp_path / "bin/gh").parent.mkdir()
    program.write_text(f'#!/bin/sh\necho "$@" >{tmp_path}/ran\necho {github.tokens["kim"]}\n')
    program.chmod(0o755)
    monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")
    home.write()
    return tmp_path / "ran"


def saved(home):
    return load_config(home.config).adapters["github"][1].token.get_secret_value()


async def report(github, **changes):
    found = findings(GitHubSettings(**github.settings | changes), Settings())
    return "\n".join([f"{each.state} {each.text}" async for each in found])


async def test_on_a_yes_it_takes_over_the_login_of_gh(home, github, gh):
    output = (await home.run("setup", "github", typed=[github.url, "y"])).output

    assert gh.read_text() == f"auth token --hostname 127.0.0.1:{github.port}\n"
    assert ("Signed in as kim" in output, saved(home)) == (True, github.tokens["kim"])
    assert saved(home) not in output + home.config.read_text()


async def test_enter_leaves_gh_alone(home, github, gh):
    output = (await home.run("setup", "github", typed=[github.url, "", "revoked", github.tokens["sam"]])).output

    assert ("does not accept" in output, saved(home), gh.exists()) == (True, github.tokens["sam"], False)


async def test_a_gh_with_no_login_leads_on_to_pasting(home, github, gh):
    (gh.parent / "bin/gh").write_text("#!/bin/sh\nexit 1\n")

    output = (await home.run("setup", "github", typed=[github.url, "y", "n", github.tokens["sam"]])).output

    assert ("gh auth login" in output, saved(home)) == (True, github.tokens["sam"])


async def test_an_agent_loses_a_variable_with_the_same_token_and_the_doctor_says_so(home, github, monkeypatch):
    home.write(github=github.settings)
    variables = {"GH_TOKEN": github.tokens["sam"], "GITHUB_TOKEN": github.tokens["kim"]}
    for name, value in variables.items():
        monkeypatch.setenv(name, value)

    assert list(Sandbox(load_config(home.config).settings).environment(variables)) == ["GITHUB_TOKEN"]
    assert "warning `GH_TOKEN` holds the same token" in await report(github)


async def test_the_doctor_names_what_to_correct(github):
    assert await report(github) == "ok Signed in as sam. 4,999 of this hour's 5,000 calls are left."
    assert "warning A fine-grained token" in await report(github, token=github.fine_grained_token)
    assert re.match("fault .*patchbay setup github", await report(github, token="revoked"))
    assert re.match("fault .*cannot be reached.*api_url", await report(github, api_url=NOWHERE))
    github.scopes, github.limits.used = "public_repo", 4900
    assert re.search("private repositories.*\n.*Little is left", await report(github))
