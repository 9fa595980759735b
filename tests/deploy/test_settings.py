"""Each set-up's settings go through the real loader, and the addresses in them lead where they should."""

import io
import re
import shlex
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest
from dotenv import dotenv_values

from adapters.slack.manifest import WEBHOOK_PATH as SLACK_WEBHOOK
from adapters.whatsapp.cloud.webhook import PATH as WHATSAPP_WEBHOOK
from gateway.config.loading import load_config
from gateway.contracts.settings import Http
from tests.deploy.files import DEPLOY, container, given, image_environment, manifest, pod, services, text, with_examples
from tests.support.gateway import Gateway

PORT = Http().port
GATEWAY, REDIS, NETWORK = "base/gateway.yaml", "base/redis.yaml", "base/network.yaml"


def pod_environment(*paths):
    entries = [entry for path in paths for entry in container(path)["env"] if "value" in entry]
    values = {entry["name"]: entry["value"].replace("$(REDIS_PASSWORD)", "abc123") for entry in entries}
    return image_environment() | values


def mounts(path):
    return {mount["name"]: Path(mount["mountPath"]) for mount in container(path)["volumeMounts"]}


def ports(rules, peer):
    """Those that a policy's rules open to peers with this label's value."""
    return {port["port"] for rule in rules if repr(peer) in str(rule) for port in rule["ports"]}


@pytest.mark.parametrize("path", sorted(DEPLOY.rglob("*.toml")), ids=lambda path: path.parent.name)
def test_settings_files_load_as_they_are_and_with_their_examples_on(load, path):
    assert not load(path.read_text(), {}).settings.people
    assert load(with_examples(path.read_text()), {}).settings.people["sam"].role == "owner"


def test_compose_connects_its_three_services(load):
    gateway, opencode = services()["gateway"], services()["opencode"]
    example = dotenv_values(stream=io.StringIO(with_examples(text("compose/.env.example"))))
    assert set(re.findall(r"\${(\w+)", text("compose/compose.yaml"))) <= set(example)
    filled = {name: re.sub(r"\${.*?}", "abc123", value) for name, value in gateway["environment"].items()}
    environment = image_environment() | example | filled

    config = load(text("compose/patchbay.toml"), environment)
    settings, attached = config.settings, config.adapters["opencode"][1]
    assert list(config.adapters) == ["opencode"]
    assert settings.redis_url.get_secret_value() == "redis://:abc123@redis:6379/0"
    assert attached.url == f"http://opencode:{given('opencode', 'EXPOSE')[0]}"
    assert attached.callback_url == f"http://gateway:{settings.http.port}"
    assert gateway["environment"]["PATCHBAY_OPENCODE__PASSWORD"] == opencode["environment"]["OPENCODE_SERVER_PASSWORD"]
    assert f"state:{settings.state_dir}" in gateway["volumes"]
    assert any(volume.endswith(f":{settings.workspace}") for volume in opencode["volumes"])
    assert gateway["ports"] == [f"127.0.0.1:{PORT}:{PORT}"]

    tokens = dict(zip((name for name in example if "SLACK" in name), ("xoxb-1", "xapp-1"), strict=True))
    assert "slack" in load(text("compose/patchbay.toml"), environment | tokens).adapters


def test_compose_keeps_the_agent_from_redis_and_our_secrets():
    redis, opencode = services()["redis"], services()["opencode"]
    assert not set(redis["networks"]) & set(opencode["networks"])
    assert not {"ports", "env_file"} & {*redis, *opencode}
    assert all(name.startswith("OPENCODE_") for name in opencode["environment"])


def test_kubernetes_connects_the_gateway_redis_and_opencode_both_ways(load):
    config = load(text("kubernetes/base/patchbay.toml"), pod_environment(GATEWAY))
    settings, attached = config.settings, config.adapters["opencode"][1]
    redis, opencode = urlsplit(settings.redis_url.get_secret_value()), urlsplit(attached.url)
    policy, namespace = manifest(NETWORK, "NetworkPolicy")["spec"], opencode.hostname.split(".")[1]

    assert (settings.http.host, settings.state_dir) == ("0.0.0.0", mounts(GATEWAY)["state"])
    assert load_config(None).path.parent == mounts(GATEWAY)["settings"]
    assert container(GATEWAY)["ports"] == [{"name": "http", "containerPort": settings.http.port}]
    service_port = manifest(GATEWAY, "Service")["spec"]["ports"][0]["port"]
    assert attached.callback_url == f"http://patchbay.patchbay.svc:{service_port}"
    assert manifest(REDIS, "Service", redis.hostname)["spec"]["ports"][0]["port"] == redis.port

    assert ports(policy["egress"], "redis") == {redis.port}
    assert ports(policy["egress"], namespace) == {opencode.port}
    assert ports(policy["ingress"], namespace) == {PORT}
    inward = manifest("code-server/from-patchbay.yaml", "NetworkPolicy", "codev-from-patchbay")
    outward = manifest("code-server/to-patchbay.yaml", "NetworkPolicy", "codev-to-patchbay")
    assert ports(inward["spec"]["ingress"], "patchbay") == {opencode.port}
    assert ports(outward["spec"]["egress"], "patchbay") == {PORT}


def test_only_the_gateway_reaches_redis_in_kubernetes():
    policy = manifest(NETWORK, "NetworkPolicy", "redis")["spec"]
    assert policy["podSelector"]["matchLabels"] == pod(REDIS, "redis")["metadata"]["labels"]
    gateway = {"podSelector": {"matchLabels": pod(GATEWAY)["metadata"]["labels"]}}
    assert [rule["from"] for rule in policy["ingress"]] == [[gateway]]


def test_replicas_find_a_linked_device_on_the_shared_volume(load):
    patch = "replicas/shared-device/mount.yaml"
    config = load(text("kubernetes/base/patchbay.toml"), pod_environment(GATEWAY, patch))
    assert config.adapters["whatsapp"][1].device_folder(config.settings).parent == mounts(patch)["device"]


def test_the_ingress_exposes_the_webhooks_and_nothing_else():
    rules = manifest("base/ingress.yaml", "Ingress", "patchbay-webhooks")["spec"]["rules"]
    (prefix,) = [path["path"] for rule in rules for path in rule["http"]["paths"]]
    assert {Path(SLACK_WEBHOOK).parent, Path(WHATSAPP_WEBHOOK).parent} == {Path(prefix)}


def test_the_ingresses_pass_what_nginx_does_and_both_take_the_largest_message(load):
    """The browser tests sign in through nginx with that file."""
    site = text("nginx/patchbay.conf")
    dashboard = manifest("base/dashboard-ingress.yaml", "Ingress", "patchbay-dashboard")
    webhooks = manifest("base/ingress.yaml", "Ingress", "patchbay-webhooks")
    paths = [path for each in (dashboard, webhooks) for rule in each["spec"]["rules"] for path in rule["http"]["paths"]]
    as_locations = [f"= {it['path']}" if it["pathType"] == "Exact" else f"{it['path']}/" for it in paths]
    assert as_locations == re.findall(r"location (.*) \{ proxy_pass", site)
    assert all(path["backend"] == paths[-1]["backend"] for path in paths)
    largest = f"{load('', {}).settings.limits.attachment_mb * 2 + 1}m"
    assert list(dashboard["metadata"]["annotations"].values()) == [largest]
    assert f"client_max_body_size {largest};" in site
    assert f"server 127.0.0.1:{PORT};" in site


def test_the_systemd_units_agree_with_their_settings(load):
    config = load(text("systemd/patchbay.toml"), {})
    unit, opencode = (
        dict(re.findall(r"^(\w+)=(.*)", text(f"systemd/{name}.service"), re.MULTILINE))
        for name in ("patchbay", "opencode@")
    )
    assert config.settings.state_dir == Path("/var/lib") / unit["StateDirectory"]
    launcher, *_, host, _, port = shlex.split(opencode["ExecStart"])
    assert launcher == "/opt/patchbay/keep_password.sh"
    assert config.adapters["opencode"][1].url == f"http://{host}:{port}"


@pytest.mark.parametrize("unit", ["patchbay.service", "user/patchbay.service"])
def test_a_unit_leaves_agents_at_work_and_stays_stopped_after_patchbay_stop(unit):
    assert {"KillMode=process", "Restart=on-failure"} <= set(text(f"systemd/{unit}").splitlines())


async def test_every_probe_is_answered_without_a_token(tmp_path):
    paths = [probe["httpGet"]["path"] for name, probe in container(GATEWAY).items() if name.endswith("Probe")]
    paths += re.findall(rf"127.0.0.1:{PORT}(/\w+)", given("gateway", "HEALTHCHECK")[0])
    gateway = Gateway(tmp_path, workspace=str(tmp_path))
    try:
        await gateway.start_here()
        async with httpx.AsyncClient(base_url=gateway.url, trust_env=False, verify=False) as client:
            assert [(await client.get(path)).status_code for path in paths] == [200] * 4
    finally:
        await gateway.close()
