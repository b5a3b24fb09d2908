"""Careless notebooks in real kernels, on folders, an environment and a server made here."""

import os
import signal
import socket
import subprocess
import sys
import sysconfig
import time
import venv
import zipfile
from pathlib import Path

import psutil
import pytest
from nbformat import v4

from tests.coursework.support import body, copy_of, files, hand_in, run, scores, solved
from tools.coursework import kernel
from tools.coursework.sandbox import Sandbox
from tools.environment import ROOT

pytestmark = pytest.mark.slow

STUBBORN = (
    "while True:\n    try:\n        while True: time.sleep(1)\n    except BaseException: pass"
)
GREEDY = "list(itertools.combinations(range(3000), 1000))"


@pytest.fixture
def course(issued, tmp_path):
    return copy_of(issued, tmp_path / "course")


def failures(sandbox, **sources):
    outputs, _ = kernel.run(sources, sandbox)
    errors = {name: kernel.errors(outputs[name]) for name in sources}
    return {name: f"{e[0].ename}: {e[0].evalue}" for name, e in errors.items() if e}


def running(word):
    found = psutil.process_iter(["cmdline"])
    return [process for process in found if word in (process.info["cmdline"] or [])]


def soon(condition):
    deadline = time.monotonic() + 300
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.2)
    return condition()


def sleeper(word):
    command = [sys.executable, "-c", "import time; time.sleep(900)", word]
    return f"import subprocess; subprocess.Popen({command}, start_new_session=True)"


def test_a_notebook_has_the_library_and_a_scratch_folder_and_nothing_else(course, monkeypatch):
    monkeypatch.setenv("HOME", str(home := course.root.with_name("home")))
    monkeypatch.setenv("LECTURERS_VARIABLE", "1")
    home.mkdir()
    (home / "exam.txt").touch()
    private = [home / "exam.txt", course.source("sample"), course.database, ROOT / ".git"]
    private += [next(ROOT.glob("problems/*.md")), Path(__file__)]
    with socket.create_server(("127.0.0.1", 0)) as server:
        socket.create_connection(server.getsockname()).close()
        failed = failures(
            Sandbox(course.root, 300),
            library="import os, socket, sys, goodsim",
            scratch="open('table.csv', 'w').write('1'); assert os.path.exists('table.csv')",
            private=f"assert not any(map(os.path.exists, {list(map(str, private))}))",
            code="assert not any(os.access(p, os.W_OK) for p in [sys.prefix, *goodsim.__path__])",
            variable="assert 'LECTURERS_VARIABLE' not in os.environ",
            network=f"socket.create_connection({server.getsockname()})",
            disk="with open('log', 'wb') as log:\n    for _ in range(400): log.write(bytes(10**6))",
            child=sleeper(str(home)),
        )
    assert set(failed) == {"network", "disk"}
    assert "refused" in failed["network"] and "No space" in failed["disk"]
    assert soon(lambda: not running(str(home)))


def test_pip_cannot_change_an_environment_in_the_lecturers_home(tmp_path, monkeypatch):
    environment, home = tmp_path / "home/book/.venv", tmp_path / "home"
    venv.create(environment, symlinks=True)
    packages = next(environment.glob("lib/*/site-packages"))
    with zipfile.ZipFile(wheel := environment / "trial-1-py3-none-any.whl", "w") as archive:
        archive.writestr(
            "trial-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: trial\nVersion: 1"
        )
        archive.writestr("trial-1.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true")
        archive.writestr("trial-1.dist-info/RECORD", "")
    pip = next(Path(sysconfig.get_path("stdlib")).glob("ensurepip/_bundled/pip*.whl"), None)
    pip = pip or next(Path("/usr/share/python-wheels").glob("pip*.whl"))
    python = str(environment / "bin/python")
    install = [python, f"{pip}/pip", "--isolated", "install", "--no-index", str(wheel)]
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setattr(sys, "prefix", str(environment))
    monkeypatch.setattr(sys, "executable", python)
    (sockets := tmp_path / "sockets").mkdir()
    confined = subprocess.run([*Sandbox(home).command(sockets), *install], capture_output=True)
    assert b"Read-only file system" in confined.stderr and not files(packages)


def test_a_course_inside_a_folder_that_is_shown_is_hidden_all_the_same(course, monkeypatch):
    monkeypatch.setattr(sys, "base_prefix", str(course.root.parent))
    (sockets := course.root.with_name("sockets")).mkdir()
    command = [*Sandbox(course.root).command(sockets), "ls", "-A", course.root]
    assert subprocess.check_output(command) == b""


def test_a_cell_that_wants_too_much_memory_fails_alone(tmp_path):
    child = [sys.executable, "-c", "import time; x = b'x' * 150_000_000; time.sleep(900)"]
    failed = failures(
        Sandbox(tmp_path, 300, memory=0.4),
        first="import itertools, subprocess",
        hoard="kept = []\nwhile True: kept.append(b'x' * 10**7)",
        children=f"[p.wait() for p in [subprocess.Popen({child}) for _ in range(3)]]",
        greedy=f"defined = True\n{GREEDY}",
        last="assert len(b'x' * 10**8)",
    )
    assert set(failed) == {"greedy", "hoard", "children"}
    assert all("memory" in message.lower() for message in failed.values())


def test_a_loop_that_ignores_interrupts_and_an_exit_cost_only_their_own_cells(tmp_path):
    cells = {"first": "import time", "loop": STUBBORN, "exit": "exit()", "last": "time.time()"}
    failed = failures(Sandbox(tmp_path, 4), **cells)
    assert set(failed) == {"loop", "exit"}
    assert "timed out" in failed["loop"] and "killed the kernel" in failed["exit"]


def test_cells_that_were_never_reached_have_not_passed(tmp_path, monkeypatch):
    monkeypatch.setattr(kernel, "_MOST_RESTARTS", 1)
    sandbox = Sandbox(tmp_path, 300, confined=False)
    assert set(failures(sandbox, first="pass", exit="exit()", last="pass")) == {"exit", "last"}


def test_noise_and_malformed_outputs_cost_nothing_and_a_crash_one_test(course):
    noisy = solved(course, shifted="import os\nshifted = lambda x: os._exit(1)")
    noisy.cells[3].source += "\nimport sys\nplain = scaled\n"
    noisy.cells[3].source += "scaled = lambda x: print('case', x, file=sys.stderr) or plain(x)"
    bundles = ["{'text/plain': 5}", "{'image/png': [1]}", "{5: None}", "{'text/plain': '\\ud800'}"]
    added = ["input()", "print(6 * 7)", *(f"display({bundle}, raw=True)" for bundle in bundles)]
    noisy.cells[1:1] = map(v4.new_code_cell, added)
    hand_in(course, "noisy", noisy)
    assert "shifted-test killed the kernel" in run(course)
    assert scores(course) == {"noisy": 2}
    page = body(course.feedback("noisy", "sample"))
    assert "<pre>42" in page and "31337" not in page


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_killing_the_command_ends_the_grading_and_the_submission(course, number):
    word = str(course.root / "sleeper")
    hand_in(course, "ada", solved(course, scaled=f"{sleeper(word)}.wait()"))
    # As `python -m tools` starts it. SIGTERM is passed on, and SIGKILL cannot be.
    command = [
        sys.executable,
        "-m",
        "tools.coursework.grade",
        f"FOLDER={course.root}",
        "TIMEOUT=900",
    ]
    with subprocess.Popen(
        [sys.executable, "-c", f"import subprocess as s; s.run({command})"], cwd=ROOT
    ) as top:
        assert soon(lambda: running(word))
        (grader,) = psutil.Process(top.pid).children()
        os.kill(grader.pid if number == signal.SIGTERM else top.pid, number)
    assert soon(lambda: not running(word) and not running(f"FOLDER={course.root}"))
    assert not course.autograded("ada", "sample").exists()
