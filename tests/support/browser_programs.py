"""The programs that browser tests drive. Run as a module, it installs those that are missing."""

from gateway.contracts.errors import Refused
from gateway.contracts.programs import Program
from tests.support.forge_programs import provide

# Pinned, since the tests' selectors are internal to VS Code.
CODE_SERVER = Program("code-server", ("code-server",), conda="code-server=4.114.0")
CHROMIUM = Program("Chromium", ("chromium", "chromium-browser"), apt="chromium")
# Not from apt, whose package starts a service on port 80.
NGINX = Program("nginx", ("nginx",), conda="nginx=1.31.1", version_option="-v")
EMOJI = Program("an emoji font", (), apt="fonts-noto-color-emoji", probe=("sh", "-c", "fc-list | grep -qi emoji"))


if __name__ == "__main__":
    for program in (CODE_SERVER, CHROMIUM, NGINX):
        provide(program)
    try:
        provide(EMOJI)
    except (SystemExit, Refused) as error:  # no test depends on it
        print(f"The screenshots will have boxes in place of emoji. {error}")
