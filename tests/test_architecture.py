"""The library's shape: imports point one way, and every public name is documented."""

import ast
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

import goodsim
from tools.book import chapters

PACKAGE = Path(goodsim.__file__).parent
# As in docs/architecture.md. A module may import from its own layer and from those below it.
LAYERS = [
    ("course", "_compat"),
    ("_certify", "_bounds_for", "_comparison", "_best_vote"),
    ("_experiments",),
    ("_estimators",),
    ("_goodness", "_partitions", "distributions"),
    ("_hypotheses", "_signs", "_solvers"),
    ("bounds", "as_published", "losses"),
    ("_similarities",),
    ("_validation", "_identity", "_parallel", "_display"),
]
MODULES = sorted(set(PACKAGE.rglob("*.py")) - {PACKAGE / "__init__.py"})


def layer(name):
    return next(n for n, names in enumerate(LAYERS) if name.removesuffix(".py") in names)


def imported(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("goodsim"):
            yield from (f"{node.module}.{alias.name}".split(".")[1] for alias in node.names)


@pytest.mark.parametrize("path", MODULES, ids=lambda path: str(path.relative_to(PACKAGE)))
def test_imports_point_down(path):
    own = path.relative_to(PACKAGE).parts[0]
    assert [name for name in imported(path) if layer(name) < layer(own)] == []
    assert "as_published" not in imported(path)


@pytest.mark.parametrize("path", sorted(PACKAGE.rglob("__init__.py")), ids=lambda p: p.parent.name)
def test_a_package_defines_no_function_or_class_of_its_own(path):
    nodes = ast.walk(ast.parse(path.read_text(encoding="utf-8")))
    assert [node.name for node in nodes if isinstance(node, ast.FunctionDef | ast.ClassDef)] == []


def test_importing_the_library_loads_nothing_that_only_the_book_needs():
    code = "import sys, goodsim; print(*{'matplotlib', 'IPython', 'cvxpy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


def test_every_public_name_is_on_the_api_page():
    page = chapters.source("api")
    assert [name for name in goodsim.__all__ if f":: goodsim.{name}\n" not in page] == []


def test_certificates_name_the_version_that_is_packaged():
    project = tomllib.loads((chapters.ROOT / "pyproject.toml").read_text(encoding="utf-8"))
    assert goodsim.__version__ == project["project"]["version"]
