"""Moving a workspace's repositories onto a forge."""

from tests.support.workspace import git


def host_on(forge, site, name):
    repo = forge.create(name)
    git(site.repos / name, "remote", "set-url", "origin", repo.remote)
    git(site.repos / name, "push", "--set-upstream", "origin", "main")
    return repo
