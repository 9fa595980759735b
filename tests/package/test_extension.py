"""`patchbay setup editor`, wherever Patchbay came from. tests/browser has what it installs in a real editor."""

import os

import pytest

from tests.package.installing import Installation, run
from tests.support.editors import manifest_in, path_with

pytestmark = pytest.mark.timeout(600)


@pytest.fixture
def environment(tmp_path):
    """Its editor keeps what it is given."""

    def environment(*, node):
        editors = {"code": f'[ "$1" = --install-extension ] && cp "$2" {tmp_path}/given.vsix'}
        path = path_with(tmp_path / f"node-{node}", editors, node=node)
        own = {name: value for name, value in os.environ.items() if not name.startswith(("PYTHONPATH", "PATCHBAY_"))}
        return own | {"PATH": path, "XDG_CONFIG_HOME": str(tmp_path), "XDG_STATE_HOME": str(tmp_path)}

    return environment


def require_the_extension_of(installation, folder):
    manifest = manifest_in(folder / "given.vsix")
    assert manifest["installedBy"] == {"program": str(installation.patchbay)}
    assert "stop" in [command["name"] for command in manifest["contributes"]["chatParticipants"][0]["commands"]]


@pytest.mark.parametrize("way", ["from_wheel", "from_git"])
def test_one_command_installs_it_with_no_node_and_no_question(way, request, environment, tmp_path):
    installation = request.getfixturevalue(way)

    run(installation.patchbay, "setup", "editor", env=environment(node=False), cwd=tmp_path)

    require_the_extension_of(installation, tmp_path)


def test_built_where_there_is_no_node_it_installs_and_builds_the_extension_later(repository, environment, tmp_path):
    without = environment(node=False)
    installation = Installation(tmp_path / "env").install(f"git+{repository.as_uri()}", env=without)
    set_up = (installation.patchbay, "setup", "editor")

    refused = run(*set_up, env=without, cwd=tmp_path, check=False)
    assert (refused.returncode, "Node.js" in refused.stdout) == (1, True)

    with_node = environment(node=True)
    offline = {"npm_config_offline": "true", "npm_config_cache": str(tmp_path / "empty")}
    assert "registry" in run(*set_up, env=with_node | offline, cwd=tmp_path, check=False).stdout

    run(*set_up, env=with_node, cwd=tmp_path)
    require_the_extension_of(installation, tmp_path)
    assert list(installation.folder.rglob("node_modules")) == []
