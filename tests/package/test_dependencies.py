import ast
import sys
import tomllib
from importlib.metadata import packages_distributions
from itertools import chain

from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.package.installing import PACKAGES, ROOT, sources

PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
EXTRAS = {"whatsapp": "adapters/whatsapp/linked/", "voice": "gateway/intake/whisper/"}


def imported_by(path):
    for node in ast.walk(ast.parse((ROOT / path).read_text())):
        if isinstance(node, ast.Import):
            yield from (alias.name.partition(".")[0] for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and not node.level:
            yield node.module.partition(".")[0]


def declared_for(path):
    extras = [PROJECT["optional-dependencies"][extra] for extra, folder in EXTRAS.items() if path.startswith(folder)]
    listed = chain(PROJECT["dependencies"], *extras)
    return {canonicalize_name(Requirement(each).name) for each in listed}


def test_every_distribution_that_is_imported_is_declared():
    providers = packages_distributions()
    undeclared = {
        module: path
        for path in sources()
        if path.startswith(PACKAGES) and path.endswith(".py") and not path.endswith("/build_step.py")
        for module in set(imported_by(path)) - {*sys.stdlib_module_names, *PACKAGES}
        # The voice extra may not be installed, and each of its modules has its distribution's name.
        if not declared_for(path) & set(map(canonicalize_name, providers.get(module, [module])))
    }
    assert undeclared == {}
