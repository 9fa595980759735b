"""Doctor's look at git, on an attached OpenCode's side and in the local sandbox."""

import pytest

from gateway.cli.checks import repositories
from gateway.config.loading import load_config
from tests.support.workspace import git


@pytest.mark.parametrize("attached", [True, False])
async def test_it_names_what_would_stop_a_builder_and_changes_nothing(make_gateway, site, attached, monkeypatch):
    async def report():
        return [f"{each.state} {each.text}" async for each in repositories.checks(load_config(gateway.config))]

    gateway = make_gateway(repos={"webb": {"setup": "true"}}, **({} if attached else {"opencode": {}}))
    assert await report() == [
        "warning `[repos.webb]` names no repository in `repos/`. Did you mean `web`?",
        "ok Commits are by `Sample <sample@example.com>`.",
        "ok Git can fetch and push for `ai-dev`, `web`.",
    ]
    assert git(site.remotes / "web.git", "branch", "--format=%(refname:short)") == "main"

    git(site.repos / "web", "config", "user.name", "")
    git(site.repos / "web", "config", "remote.origin.receivepack", "echo read only >&2; false")
    git(site.repos / "ai-dev", "remote", "add", "gone", site.remotes / "gone.git")
    git(site.repos / "ai-dev", "config", "remote.origin.uploadpack", "sleep 60;:")
    monkeypatch.setattr(repositories, "PATIENCE", 5)
    _, identity, gone, silent, read_only = await report()
    assert identity.startswith("warning Git has no name and address for commits in `web`.")
    assert gone.startswith("warning `gone` of `ai-dev` cannot be read: `fatal: ")
    assert silent.startswith("warning `origin` of `ai-dev` gave no answer")
    assert read_only.startswith("warning `origin` of `web` takes no push: `read only`.")
