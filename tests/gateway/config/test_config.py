import os
from pathlib import Path

import pytest

from gateway.config.loading import load_config, secrets_in
from gateway.contracts.errors import Refused

SETTINGS = """\
workspace = "~/sörce"

[http]
port = 9000

[people.sam]
role = "owner"
slack = "U012"
"""


@pytest.fixture(autouse=True)
def bare_environment(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    for name in [name for name in os.environ if name.startswith("PATCHBAY_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def load(tmp_path):
    def load(toml="", env="", **saved_as):
        (tmp_path / "patchbay.toml").write_text(toml, **saved_as)
        (tmp_path / ".env").write_text(env, **saved_as)
        return load_config(tmp_path / "patchbay.toml")

    return load


def test_with_no_file_only_opencode_is_set_up(tmp_path):
    config = load_config(None)
    assert (config.path, list(config.adapters)) == (tmp_path / "patchbay" / "patchbay.toml", ["opencode"])
    assert (config.settings.http.host, config.settings.http.port) == ("127.0.0.1", 8470)


def test_a_file_that_was_asked_for_must_exist(tmp_path):
    with pytest.raises(Refused, match="no settings file"):
        load_config(tmp_path / "missing.toml")


def test_the_environment_beats_dotenv_which_beats_the_file_key_by_key(load, monkeypatch):
    monkeypatch.setenv("PATCHBAY_LIMITS__QUEUE", "3")
    monkeypatch.setenv("PATCHBAY_LIMITS__ATTACHMENT_MB", "")
    dotenv = "PATCHBAY_LIMITS__QUEUE=2\nPATCHBAY_LIMITS__ATTACHMENTS=2\nSOMEONE_ELSES=1"
    limits = load("[limits]\nqueue = 1\nattachments = 1\nattachment_mb = 1", dotenv).settings.limits
    assert (limits.queue, limits.attachments, limits.attachment_mb) == (3, 2, 1)


def test_a_dotenv_in_the_current_folder_is_not_read(tmp_path, monkeypatch):
    (tmp_path / ".env").write_text("PATCHBAY_HTTP__HOST=0.0.0.0")
    monkeypatch.chdir(tmp_path)
    assert load_config(None).settings.http.host == "127.0.0.1"


def test_files_saved_on_windows_read_the_same(load):
    dotenv = 'PATCHBAY_OPENCODE__PASSWORD="hunter2"\nPATCHBAY_HTTP__HOST=localhost\n'
    windows = load(SETTINGS, dotenv, encoding="utf-8-sig", newline="\r\n")
    assert windows == load(SETTINGS, dotenv)
    assert (windows.settings.workspace, windows.settings.http.host) == ("~/sörce", "localhost")


def test_case_dashes_and_stray_spaces_are_forgiven(load):
    settings = load('State-Dir = "~/state"\n[HTTP]\nport = "9000"\n[people.sam]\nRole = " Owner "').settings
    assert (settings.state_dir, settings.http.port) == (Path.home() / "state", 9000)
    assert settings.people["sam"].role == "owner"


def test_blanks_zones_and_home_are_read_as_they_are_meant(load):
    assert load('state_dir = ""\nredis_url = ""\n[opencode]\nurl = ""') == load()
    settings = load('timezone = "america/new york"\nstate_dir = "$HOME/x"\n[projects]\ninit_arguments = ""').settings
    assert (settings.timezone.key, settings.state_dir) == ("America/New_York", Path.home() / "x")
    assert settings.projects.init_arguments == ""


def test_variables_alone_set_up_an_adapter_and_its_secrets_are_known(load):
    config = load(env="PATCHBAY_SLACK__BOT_TOKEN=' xoxb-1 '\nexport PATCHBAY_SLACK__APP_TOKEN=xapp-1 # Socket Mode")
    assert sorted(secrets_in(config)) == ["xapp-1", "xoxb-1"]


@pytest.mark.parametrize(
    ("toml", "env", "message"),
    [
        ('workspce = "."', "", "workspce is not a setting. Did you mean workspace?"),
        ("[slak]", "", "slak is not a setting. Did you mean slack?"),
        ("[http]\nprot = 1", "", "http.prot is not a setting. Did you mean port?"),
        ("[http]\nzzz = 1", "", "The keys there are host, port"),
        ('[opencode]\npasword = "hunter2"', "", "opencode.pasword is not a setting. Did you mean password?"),
        ('[people.sam]\nrol = "owner"', "", "people.sam.rol is not a setting. Did you mean role?"),
        ("", "PATCHBAY_HTTP__PROT=1", "Did you mean port?"),
        ('[people.sam]\nrole = "admin"', "", "people.sam.role: Input should be 'owner'"),
        ('timezone = "Auckland"', "", "timezone: Auckland is not a time zone. Did you mean Pacific/Auckland?"),
        ('state_dir = "~.local/state"', "", "state_dir: '~.local/state' leads nowhere"),
        ('[http]\nhost = "localhost:8470"', "", "http.host: must be a name or an address alone"),
        ('[opencode]\nurl = "http://localhost:port"', "", "opencode.url: needs a host, a port"),
        ('redis_url = "redis://:hunter2/x@localhost"', "", "Percent-encode the password"),
        ('[opencode]\ncommand = "kilo \'x"', "", "opencode.command: No closing quotation"),
        ('[oz]\napi_key = "Bearer hunter2"', "", "oz.api_key: has a space"),
        ("[timing]\nlease = inf", "", "timing.lease: Input should be a finite number"),
        ('[http]\nworkspace = "."', "", "Move workspace above the first table."),
        ("[http]\nport =\xa01", "", "non-breaking spaces"),
        ("port = 1", "", "Did you mean port under [http]?"),
        ("[[people]]", "", "people must be a table"),
        ("[http]\nport = 1\nPort = 2", "", "Port is there twice"),
        ("", "PATCHBAY_SLACK_BOT_TOKEN=hunter2", "Did you mean PATCHBAY_SLACK__BOT_TOKEN?"),
        ("", "A=1\n\nPATCHBAY_OPENCODE__PASSWORD: hunter2", ".env, line 3: write NAME=value"),
        ("", "PATCHBAY_OPENCODE__PASSWORD=“hunter2”", ".env, line 1: write NAME=value"),
        ('redis_url = "hunter2@cache"', "", "redis_url: must start with redis://"),
        ('[opencode]\nurl = "localhost:4096"', "", "opencode.url: must start with http://"),
        ('[slack]\napp_token = "xapp-hunter2"', "", "slack.bot_token is missing."),
        ("workspace = “src”", "", "straight double quotes"),
    ],
)
def test_a_mistake_is_named_and_no_secret_is_quoted(load, toml, env, message):
    with pytest.raises(Refused) as refusal:
        load(toml, env)
    assert message in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


def test_a_file_in_another_encoding_is_refused(load):
    with pytest.raises(Refused, match="UTF-8"):
        load(SETTINGS, encoding="utf-16")


def test_a_mistyped_variable_is_an_error_but_those_of_kubernetes_are_not(tmp_path, monkeypatch):
    (path := tmp_path / "patchbay.toml").touch()
    monkeypatch.setenv("PATCHBAY_SERVICE_PORT", "8470")
    monkeypatch.setenv("PATCHBAY_REDIS_PORT", "tcp://10.0.0.1:6379")
    monkeypatch.setenv("PATCHBAY_OPENCODE_PORT", "tcp://10.0.0.2:4096")
    monkeypatch.setenv("PATCHBAY_OPENCODE_PORT_4096_TCP_ADDR", "10.0.0.2")
    monkeypatch.setenv("PATCHBAY_OPENCODE_SERVICE_HOST", "10.0.0.2")
    assert load_config(path).settings.redis_url is None
    monkeypatch.setenv("PATCHBAY_REDISURL", "redis://127.0.0.1")
    with pytest.raises(Refused, match="Did you mean PATCHBAY_REDIS_URL"):
        load_config(path)
