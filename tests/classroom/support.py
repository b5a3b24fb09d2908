"""A two-chapter book, for tests that build, edit or break one, and the real book's notebooks."""

import os
import shutil
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest
import yaml

from tools.book.chapters import ROOT


def sample_book(folder):
    shutil.copytree(Path(__file__).with_name("sample"), folder, dirs_exist_ok=True)
    for name in ("tools", "_static"):
        shutil.copytree(ROOT / name, folder / name)
    for name in ("conftest.py", "pyproject.toml", "requirements.txt", "README.md"):
        shutil.copy(ROOT / name, folder)
    (folder / "goodsim").mkdir(exist_ok=True)  # an empty library, for the wheel
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["bibtex_bibfiles"] = ["chapters/references.bib"]
    (folder / "_config.yml").write_text(yaml.safe_dump(config), encoding="utf-8")
    return folder


def real_notebooks(tmp_path_factory):
    """Return their folder, made once for all of pytest's workers, with no repository to name."""
    from tools.classroom import notebooks  # `make test` should not wait for Sphinx

    own = tmp_path_factory.getbasetemp()
    folder = (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "real-notebooks"
    if not folder.exists():
        draft = tmp_path_factory.mktemp("notebooks")
        with pytest.MonkeyPatch.context() as patch:
            patch.delenv("GOODSIM_REPOSITORY", raising=False)
            assert notebooks.write([], draft).faultless
        with suppress(OSError):  # another worker was quicker
            draft.rename(folder)
    return folder


def run(book, module, *arguments):
    """Run `python -m tools.MODULE` in a book, with both of its streams in ``stdout``."""
    return subprocess.run(
        [sys.executable, "-X", "utf8", "-m", f"tools.{module}", *arguments],
        cwd=book,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    )


def edit(path, old, new):
    text = path.read_text(encoding="utf-8")
    assert old in text
    path.write_text(text.replace(old, new), encoding="utf-8")
