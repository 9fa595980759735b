"""What `patchbay doctor` says of any forge."""

from collections.abc import Mapping
from urllib.parse import urlsplit

from gateway.contracts.checks import Finding
from gateway.toolkit.markdown import code
from gateway.toolkit.network import LOOPBACK


def about_the_token(label: str, url: str, token: str, environment: Mapping[str, str]) -> list[Finding]:
    warnings = []
    if (address := urlsplit(url)).scheme == "http" and address.hostname not in LOOPBACK:
        warnings.append("Its token travels unencrypted. Use an https:// address.")
    holders = [
        name for name, value in environment.items() if token in value and not name.upper().startswith("PATCHBAY_")
    ]
    if holders:
        warnings.append(
            f"{' and '.join(map(code, sorted(holders)))} holds the same token, so agents that Patchbay starts do not "
            "get that variable. If they need it, to push for example, give them a token of their own."
        )
    return [Finding(label, "warning", text) for text in warnings]
