"""`python -m tools`, the Makefile over it, and the `.venv` that they keep."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import tomllib
import zipfile

import psutil
import pytest
from packaging.requirements import Requirement

from tools import __main__ as commands
from tools import environment

needs_make = pytest.mark.skipif(not shutil.which("make"), reason="make is not installed")


@pytest.fixture
def project(tmp_path):
    """The Makefile and the entry point, over this Python and steps that a test writes."""
    (tmp_path / "tools/coursework").mkdir(parents=True)
    for name in ("Makefile", "tools/__init__.py", "tools/__main__.py", "tools/environment.py"):
        shutil.copy(environment.ROOT / name, tmp_path / name)
    with (tmp_path / "tools/environment.py").open("a") as file:
        file.write("prepare = lambda: Path(sys.executable)\n")
    return tmp_path


def start(project, *command, **variables):
    # `make test ARGS=-q` would otherwise hand its settings down to the make that is tested.
    cleared = dict.fromkeys(("PYTHONPATH", "MAKEFLAGS", "ARGS"), "")
    variables = os.environ | cleared | {"PYTHON": sys.executable, **variables}
    return subprocess.Popen(
        command, cwd=project, env=variables, stdout=subprocess.PIPE, encoding="utf-8"
    )


def test_the_makefile_has_exactly_the_commands():
    makefile = (environment.ROOT / "Makefile").read_text(encoding="utf-8")
    targets = " ".join(
        re.findall(r"^(?:BY_CHAPTER|COURSEWORK|OTHERS) := (.*)", makefile, re.M)
    ).split()
    assert sorted(targets) == sorted([*commands.COMMANDS, "help"])


@pytest.mark.parametrize(("argument", "status"), [("help", 0), ("boook", 2)])
def test_usage_needs_no_installed_package(argument, status):
    command = [sys.executable, "-S", "-m", "tools", argument]
    result = subprocess.run(command, cwd=environment.ROOT, capture_output=True, text=True)
    assert result.returncode == status
    assert all(f"  {name} " in result.stdout for name in commands.COMMANDS)


@pytest.mark.parametrize(
    ("status", "lines"), [(0, ["check", "format --check", "-v"]), (3, ["check"])]
)
def test_arguments_reach_the_last_step_and_a_failure_stops_the_rest(project, status, lines):
    for name in ("ruff", "mypy"):
        (project / f"{name}.py").write_text(f"import sys; print(*sys.argv[1:]); exit({status})")
    process = start(project, sys.executable, "-m", "tools", "lint", "-v")
    assert (process.communicate()[0].splitlines(), process.returncode) == (lines, status)


def test_commands_print_greek_whatever_the_locale(project):
    (project / "benchmarks.py").write_text("print('δ ≤ γ')", encoding="utf-8")
    process = start(project, sys.executable, "-m", "tools", "bench", LC_ALL="C", PYTHONUTF8="0")
    assert process.communicate()[0].strip() == "δ ≤ γ"


@needs_make
def test_make_passes_settings_as_typed_and_none_from_the_environment(project):
    step = "import json, sys; print(json.dumps(sys.argv[1:]))"
    (project / "tools/coursework/grade.py").write_text(step)
    settings = ['FROM=Ada\'s "week 1" (2) $5.zip', "SANDBOX=no"]
    printed = start(project, "make", "-s", "grade", *settings, SEED="1").communicate()[0]
    assert json.loads(printed) == settings


@pytest.mark.skipif(os.name == "nt", reason="Windows has no signal that a program can pass on")
@pytest.mark.parametrize(
    "command", [[sys.executable, "-m", "tools"], pytest.param(["make", "-s"], marks=needs_make)]
)
def test_killing_a_command_stops_its_step(project, command):
    step = "import os, time; print(os.getpid(), flush=True); time.sleep(60); print('outlived')"
    (project / "tools/coursework/grade.py").write_text(step)
    process = start(project, *command, "grade", "SET=1")
    child = int(process.stdout.readline())
    process.send_signal(signal.SIGTERM)
    assert process.communicate()[0] == ""
    assert process.returncode != 0
    assert not psutil.pid_exists(child)


@pytest.mark.parametrize("version", [(3, 10, 0), (3, 15, 0)])
def test_an_unsupported_python_is_named(monkeypatch, tmp_path, version):
    for name in ("requirements.txt", "pyproject.toml"):
        (tmp_path / name).touch()
    monkeypatch.setattr(sys, "version_info", version)
    with pytest.raises(SystemExit, match=r"needs Python 3\.11 to 3\.14"):
        environment.prepare(tmp_path)


@pytest.mark.slow
def test_venv_is_made_once_and_repaired_when_stale_interrupted_or_moved(tmp_path, capsys):
    root = tmp_path / "a clone"
    root.mkdir()
    (root / "pyproject.toml").touch()
    (root / "requirements.txt").write_text("--no-index\npip\n")

    def installs():
        python = environment.prepare(root)
        prefix = subprocess.check_output([python, "-c", "import sys; print(sys.prefix)"], text=True)
        assert prefix.strip() == str(root / ".venv")
        return "Installing" in capsys.readouterr().out

    (root / ".venv").mkdir()  # as an interruption leaves it
    assert installs()
    (root / "requirements.txt").touch()
    assert not installs()

    (root / ".venv/witness").touch()
    (root / "requirements.txt").write_text("--no-index\n./missing-folder\n")
    for _ in range(2):  # a failure is not remembered as a success
        with pytest.raises(SystemExit, match="installation failed"):
            environment.prepare(root)
    capsys.readouterr()
    (root / "requirements.txt").write_text("--no-index\npip\n")
    assert installs()
    assert (root / ".venv/witness").exists(), "a sound environment is updated in place"

    root = root.rename(tmp_path / "moved")
    assert installs()
    assert not (root / ".venv/witness").exists()


def wheel(folder, name, version, needs=None):
    """Write the smallest package that pip will install."""
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    with zipfile.ZipFile(folder / f"{name}-{version}-py3-none-any.whl", "w") as archive:
        archive.writestr(f"{name}.py", "")
        archive.writestr(f"{info}/METADATA", metadata + (f"Requires-Dist: {needs}\n" * bool(needs)))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\n")
        archive.writestr(f"{info}/RECORD", "")


@pytest.mark.slow
def test_pip_settings_do_not_divert_the_installation_and_a_failure_shows_its_cause(
    monkeypatch, tmp_path, capfd
):
    wheel(tmp_path, "apple", "1.0", needs="pear>=2")
    wheel(tmp_path, "pear", "1.0")
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "requirements.txt").write_text("--no-index\n-f .\npear==1.0\n")
    monkeypatch.setenv("PIP_USER", "1")
    monkeypatch.setenv("PIP_TARGET", str(tmp_path / "elsewhere"))
    subprocess.run([environment.prepare(tmp_path), "-c", "import pear"], check=True)

    (tmp_path / "requirements.txt").write_text("--no-index\n-f .\npear==1.0\napple\n")
    with pytest.raises(SystemExit, match="installation failed") as failure:
        environment.prepare(tmp_path)
    assert "network" not in str(failure.value)
    assert "apple 1.0 depends on pear>=2" in "".join(capfd.readouterr())


@pytest.mark.slow
def test_a_pinned_package_that_was_changed_or_removed_is_put_back(tmp_path, capsys):
    for name, version in [("sweet_pear", "1.0"), ("sweet_pear", "2.0"), ("plum", "1.0")]:
        wheel(tmp_path, name, version)
    (tmp_path / "pyproject.toml").touch()
    (tmp_path / "requirements.txt").write_text("--no-index\n-f .\nsweet-pear==1.0\n")
    python = environment.prepare(tmp_path)
    install = ["install", "--no-index", "-f", tmp_path]
    for change, repaired in [
        ([*install, "sweet-pear==2.0"], True),
        (["uninstall", "-y", "sweet-pear"], True),
        ([*install, "plum"], False),  # the user's own, which must not call for a network
    ]:
        subprocess.run([python, "-m", "pip", *change], check=True)
        capsys.readouterr()
        environment.prepare(tmp_path)
        assert ("Installing" in capsys.readouterr().out) == repaired
        assert [p.name for p in tmp_path.rglob("sweet*-info")] == ["sweet_pear-1.0.dist-info"]


def test_the_pins_meet_what_pyproject_asks_for():
    def read(name):
        return (environment.ROOT / name).read_text(encoding="utf-8")

    settings = tomllib.loads(read("pyproject.toml"))
    project = settings["project"]
    asked = project["dependencies"] + project["optional-dependencies"]["class"]
    pins = re.findall(r"^([\w-]+)==(\S+)", read("requirements.txt"), re.M)
    for wanted in map(Requirement, asked + settings["dependency-groups"]["dev"]):
        versions = [version for name, version in pins if name == wanted.name]
        assert versions, f"{wanted} is not pinned; run make requirements"
        holds = any if wanted.marker else all
        assert holds(version in wanted.specifier for version in versions), wanted
    assert "://" not in read("requirements.txt")
