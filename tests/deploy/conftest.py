import os

import pytest

from gateway.config.loading import PREFIX, load_config


@pytest.fixture
def load(monkeypatch, tmp_path):
    """The real loader, on a copy of a settings file and with only the given variables of ours."""
    for name in [name for name in os.environ if name.startswith(PREFIX)]:
        monkeypatch.delenv(name)

    def load(text, environment):
        for name, value in environment.items():
            if name != "PATH":
                monkeypatch.setenv(name, value)
        (path := tmp_path / "patchbay.toml").write_text(text)
        return load_config(path)

    return load
