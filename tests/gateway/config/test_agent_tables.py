"""`[acp.NAME]`, whose names people choose, and whose `env` is another program's."""

import os

import pytest

from gateway.config.loading import secrets_in
from gateway.contracts.errors import Refused
from gateway.toolkit.sandbox import Sandbox
from tests.gateway.config.test_config import bare_environment, load  # noqa: F401

CLAUDE = '[acp.claude]\ncommand = "claude-agent-acp"\n'


def env_of(config, name="claude"):
    return config.adapters["acp"][1].agents[name].env


def test_names_in_env_are_kept_as_written_while_all_others_are_forgiven(load):  # noqa: F811
    config = load('[ACP.My-Claude]\nCommand = "x"\nENV = { HTTP_PROXY = "a", http_proxy = "b", Odd-Name = 3 }')
    assert env_of(config, "my_claude") == {"HTTP_PROXY": "a", "http_proxy": "b", "Odd-Name": "3"}


def test_variables_add_to_env_and_overrule_it(load, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PATCHBAY_ACP__CLAUDE__ENV__FOO", "environment")
    monkeypatch.setenv("PATCHBAY_ACP__CLAUDE__ENV__Logging__Level", "1")
    dotenv = "PATCHBAY_ACP__CLAUDE__ENV__FOO=dotenv\nPATCHBAY_ACP__CLAUDE__ENV__no_proxy=here\n"
    config = load(CLAUDE + 'env = { FOO = "file", foo = "kept" }', dotenv)
    assert env_of(config) == {"FOO": "environment", "foo": "kept", "no_proxy": "here", "Logging__Level": "1"}


def test_other_tables_called_env_are_like_any_other(load):  # noqa: F811
    config = load('[acp.env]\nCommand = "x"\n[repos.web.env]\nCheck = "make"')
    assert (env_of(config, "env"), config.settings.repos["web.env"].check) == ({}, "make")


def test_a_key_in_env_is_masked_and_still_reaches_agents(load, monkeypatch):  # noqa: F811
    monkeypatch.setenv("ANTHROPIC_API_KEY", "hunter-two-2")
    config = load(
        CLAUDE + '[acp.claude.env]\nANTHROPIC_API_KEY = "hunter-two-2"\nMODEL = "claude-sonnet-4-5-20250929"\n'
        'HTTPS_PROXY = "http://sam:open-sesame@127.0.0.1:1"\nMAX_THINKING_TOKENS = 100000\n'
        'PATH = "/nix/store/9k2j4h1g8f7d6s5a3q0w1e2r3t4y5u6i-node/bin"'
    )
    assert set(secrets_in(config)) == {"hunter-two-2", "open-sesame"}
    assert Sandbox(config.settings).environment(os.environ | env_of(config)).items() >= env_of(config).items()


@pytest.mark.parametrize(
    ("toml", "told"),
    [
        (CLAUDE + 'mdoe = "plan"', "acp.claude.mdoe is not a setting. Did you mean mode?"),
        (CLAUDE + "zzz = 1", "The keys there are command, mode, env"),
        (CLAUDE + 'default_agent = "claude"', "Move default_agent above the first table."),
        ('[acp]\ndefault_agent = "claude"', "Move default_agent above the first table."),
        ('[acp]\ncommand = "x"', "[acp] needs a name: write [acp.NAME] instead."),
        ('[acp]\nclaude = "x"', "acp.claude must be a table: write [acp.claude]"),
        ("[acp.claude]", "acp.claude.command is missing."),
        ('[acp.claude]\ncommand = ""', "acp.claude.command is empty."),
        ('[acp.claude]\ncommand = ["gemini", "--acp"]', "acp.claude.command must be text in quotes."),
        (CLAUDE + 'env = "A=b"', "acp.claude.env must be a table"),
        (CLAUDE + "env = { DEBUG = true }", "acp.claude.env.DEBUG must be text in quotes."),
    ],
)
def test_a_mistake_says_what_to_write(load, toml, told):  # noqa: F811
    with pytest.raises(Refused) as refusal:
        load(toml)
    assert told in str(refusal.value)
