"""Our own address, and those in the dashboard. All that they say follows a `#`, which no server is sent."""


def sign_in_link(base: str, code: str) -> str:
    return f"{base.rstrip('/')}/#sign-in={code}"


def timeline_link(base: str, session: str, turn: str) -> str:
    return f"{base.rstrip('/')}/#session={session}&turn={turn}"


class OwnAddress:
    url = ""
    """Set once this gateway listens."""
