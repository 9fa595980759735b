"""The images are pinned, run as a user, and agree with the code."""

import json
import re
import tomllib
from pathlib import Path

import pytest
import yaml
from packaging.requirements import Requirement
from packaging.specifiers import SpecifierSet
from packaging.utils import canonicalize_name

from adapters.opencode.programs import OPENCODE, RIPGREP
from adapters.whatsapp.offer import LIBMAGIC
from tests.deploy.files import (
    DEPLOY,
    KEEP_PASSWORD,
    ROOT,
    container,
    given,
    image_environment,
    pod,
    services,
    stages,
    text,
)

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
TARGETS = ["gateway", "whatsapp", "opencode"]


def commands(stage):
    return " ".join(given(stage, "RUN"))


@pytest.mark.parametrize("target", TARGETS)
def test_a_target_has_an_exact_base_and_is_not_root(target):
    assert re.fullmatch(r"\w+:\d+\.\d+\.\d+-[a-z-]+(@sha256:\w{64})?", given(target, "FROM")[0])
    assert given(target, "USER")[-1].partition(":")[0] not in ("root", "0")


def test_versions_agree_with_the_code():
    assert re.search(r":([\d.]+)", given("gateway", "FROM")[0])[1] in SpecifierSet(PROJECT["requires-python"])
    (image,) = yaml.safe_load(text("kubernetes/base/kustomization.yaml"))["images"]
    assert image["newTag"].partition("-")[0] == PROJECT["version"]
    assert container("base/redis.yaml", "redis")["image"] == services()["redis"]["image"]
    assert {OPENCODE.npm, RIPGREP.apt, "git"} <= set(commands("opencode").split())
    assert set(re.findall(r"opencode-ai@[\d.]+", (ROOT / "docs/guides/deploy.md").read_text())) == {OPENCODE.npm}
    user = pod("base/gateway.yaml")["spec"]["securityContext"]
    assert given("gateway", "USER") == given("whatsapp", "USER") == [f"{user['runAsUser']}:{user['runAsGroup']}"]


def test_every_package_that_the_images_ask_for_is_pinned():
    pinned = {canonicalize_name(name) for name in re.findall(r"(.+)==", (ROOT / "constraints.txt").read_text())}
    extras = PROJECT["optional-dependencies"]
    wanted = [*PROJECT["dependencies"], *extras["whatsapp"], *extras["voice"]]
    assert {canonicalize_name(Requirement(line).name) for line in wanted} <= pinned
    installs = given("build-whatsapp", "RUN")
    assert [("--constraint constraints.txt" in line, "--only-binary :all:" in line) for line in installs] == [
        (True, True)
    ] * 2


def test_only_the_whatsapp_target_has_the_linked_device():
    assert list(stages())[-1] == "gateway"
    assert given("gateway", "COPY")[0].startswith("--from=build ")
    assert "whatsapp" not in commands("build")
    assert given("whatsapp", "COPY")[0].startswith("--from=build-whatsapp ")
    assert "[whatsapp]" in commands("build-whatsapp")
    assert LIBMAGIC.apt in commands("whatsapp").split()


def test_what_is_copied_exists_and_is_not_ignored():
    allowed = {Path(line) for line in re.findall(r"^!(.+)", text("Dockerfile.dockerignore"), re.MULTILINE)}
    copied = [
        Path(path) for stage in ("build", "opencode") for line in given(stage, "COPY") for path in line.split()[:-1]
    ]
    assert [path for path in copied if not ((ROOT / path).exists() and {path, *path.parents} & allowed)] == []
    assert {Path(file.parent.name) for file in ROOT.glob("*/__init__.py")} - set(copied) <= {Path("tests")}


def test_opencodes_image_asks_before_commands_and_hides_its_password():
    *sources, folder = given("opencode", "COPY")[0].split()
    placed = {Path(folder, Path(source).name): ROOT / source for source in sources}
    config = json.loads(placed[Path(image_environment("opencode")["OPENCODE_CONFIG"])].read_text())
    assert config["permission"] == {"bash": "ask"}
    launcher, init, *_ = json.loads(given("opencode", "ENTRYPOINT")[-1])
    assert placed[Path(launcher)] == KEEP_PASSWORD
    assert Path(launcher).with_name("take_password.js") in placed
    assert init in commands("opencode").split()
    assert services()["opencode"]["init"] is False


def test_redis_loses_nothing_and_has_a_password():
    for command in (services()["redis"]["command"], container("base/redis.yaml", "redis")["command"][-1]):
        options = dict(re.findall(r"--(\S+) (\S+)", command))
        assert (options["appendonly"], options["appendfsync"]) == ("yes", "always")
        assert options["maxmemory-policy"] == "noeviction"
        assert ":?" in options["requirepass"]


def test_kustomizations_name_files_that_exist():
    for path in DEPLOY.rglob("kustomization.yaml"):
        listed = yaml.safe_load(path.read_text())
        names = [*listed["resources"], *(patch["path"] for patch in listed.get("patches", []))]
        assert [name for name in names if not (path.parent / name).exists()] == []
