"""nbgrader's folders and gradebook, and the options that both commands take."""

import argparse
import hashlib
import re
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

import nbformat
from nbformat import NotebookNode
from nbgrader.api import Gradebook
from sqlalchemy import URL

from tools.environment import ROOT

FOLDER = "coursework"
FORMULA = re.compile(r" *[-=+@\t\r]")  # text that a spreadsheet would run

_NOT_TEXT = re.compile(r"[\ud800-\udfff]")  # bytes of a name that the gradebook cannot hold


@dataclass(frozen=True)
class Course:
    root: Path

    def source(self, name: str) -> Path:
        return self.root / "source" / name / f"{name}.ipynb"

    def release(self, name: str) -> Path:
        return self.root / "release" / name / f"{name}.ipynb"

    def submitted(self, student: str, name: str = "") -> Path:
        return self.root / "submitted" / student / name

    def autograded(self, student: str, name: str) -> Path:
        return self.root / "autograded" / student / name / f"{name}.ipynb"

    def feedback(self, student: str, name: str) -> Path:
        return self.root / "feedback" / student / name / f"{name}.html"

    def sets(self) -> list[str]:
        return [p.name for p in _entries(self.root / "source") if self.source(p.name).exists()]

    def students(self) -> list[str]:
        """Return the names of the folders that are empty or hold a set's folder."""
        sets = self.sets()
        return [
            folder.name
            for folder in _entries(self.root / "submitted")
            if folder.is_dir() and not _NOT_TEXT.search(folder.name)
            if not _entries(folder) or any(p.name in sets and p.is_dir() for p in _entries(folder))
        ]

    def strays(self) -> list[Path]:
        """Return what lies in submitted/ but in no set's folder, lest it be overlooked."""
        students, sets = self.students(), self.sets()
        outside = [path for path in _entries(self.root / "submitted") if path.name not in students]
        inside = [path for student in students for path in _entries(self.submitted(student))]
        return outside + [path for path in inside if not (path.name in sets and path.is_dir())]

    @property
    def database(self) -> Path:
        return self.root / "gradebook.db"

    @property
    def option(self) -> str:
        """What a command that we suggest needs in order to work on this folder."""
        return "" if self.root == ROOT / FOLDER else f' FOLDER="{self.root}"'

    @property
    def url(self) -> str:
        return URL.create("sqlite", database=str(self.database)).render_as_string()

    def gradebook(self) -> Gradebook:
        return Gradebook(self.url)

    @contextmanager
    def lock(self) -> Iterator[None]:
        """Keep other commands out. SQLite's lock is portable, and ends with its process."""
        with closing(sqlite3.connect(self.root / ".lock", timeout=0)) as lock:
            try:
                lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
            except sqlite3.OperationalError as error:
                raise SystemExit(f"Is another command at work in {self.root}? ({error})") from None
            yield


def _entries(folder: Path) -> list[Path]:
    # Archives made on a Mac add a folder of their own.
    return sorted(path for path in folder.glob("[!.]*") if path.name != "__MACOSX")


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode()).hexdigest()


def read(path: Path) -> NotebookNode:
    return nbformat.read(path, as_version=4)


def write(path: Path, content: str | bytes) -> None:
    """Write the whole file or none of it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.draft")
    draft.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
    draft.replace(path)


def located(text: str) -> Path:
    return ROOT / Path(text).expanduser()


def parser(command: str, description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=f"python -m tools {command}", description=description)
    parser.add_argument("--set", default="", help="only the set whose name starts so, such as 2")
    parser.add_argument(
        "--folder",
        type=lambda text: Course(located(text)),
        default=FOLDER,
        dest="course",
        metavar="FOLDER",
        help=f"the course's folder, from the top of the repository (default: {FOLDER})",
    )
    return parser


def as_options(arguments: list[str]) -> list[str]:
    """Let `SEED=7` stand for `--seed=7`, as it does under make."""
    return [re.sub(r"^[A-Z]+=", lambda m: f"--{m[0].lower()}", text) for text in arguments]


def select(names: list[str], start: str) -> list[str]:
    if chosen := [name for name in names if name.startswith(start)]:
        return chosen
    raise SystemExit(f"No set starts with {start!r}. Choose from: {', '.join(names)}.")
