"""Looking at a gateway's agent processes."""

from contextlib import suppress

import psutil

from gateway.toolkit.daemons import daemons_in


def keepers(gateway):
    return [daemon.process() for daemon in daemons_in(gateway.state_dir) if daemon.log.parent.name == "acp"]


def running(gateway, *words):
    """Those below its keepers whose command line is exactly that."""
    found = []
    for keeper in filter(None, keepers(gateway)):
        with suppress(psutil.Error):
            for process in keeper.children(recursive=True):
                with suppress(psutil.Error):
                    found += [process] if process.cmdline() == list(words) else []
    return found


def has_ended(process):
    with suppress(psutil.Error):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
