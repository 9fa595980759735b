"""An outside program that `patchbay setup` can install."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Program:
    label: str
    commands: tuple[str, ...]
    """Its executable, then any that do as well."""
    npm: str = ""
    """`package@version`. Such a program is pinned, so it always goes into our own folder and PATH is not searched."""
    pip: tuple[str, ...] = ()
    """Requirements, for Patchbay's own Python environment."""
    conda: str = ""
    brew: str = ""
    apt: str = ""
    fetch: tuple[str, ...] = ()
    """For data, such as a model: a command line that puts it into Patchbay's folder. It needs a `probe`."""
    fetched_from: str = ""
    probe: tuple[str, ...] = ()
    """For a library, which has no commands: a command line that succeeds once it is installed."""
    version_option: str = "--version"
    """It is run with this once it is installed, to see that it works."""
    optional: bool = False
    """Patchbay runs without it, so a failure to install it stops nothing."""
