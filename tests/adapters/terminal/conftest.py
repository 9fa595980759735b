from contextlib import ExitStack

import pytest

from tests.adapters.terminal.terminal import Terminal


@pytest.fixture
def open_terminal():
    with ExitStack() as cleanup:

        def start(command, environment, cwd=None):
            terminal = Terminal(command, environment, cwd)
            cleanup.callback(terminal.hang_up)
            return terminal

        yield start
