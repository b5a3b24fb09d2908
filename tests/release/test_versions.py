"""The Pythons, package versions and platforms that the project admits, and one that it does not."""

import os
import platform
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import version

import pytest

from tools.environment import NEWEST, OLDEST, ROOT

pytestmark = pytest.mark.slow

UV = [sys.executable, "-m", "uv", "--quiet"]
TOOL_FOLDERS = {"book", "browser", "classroom", "coursework", "release"}
TEST_PACKAGES = [
    *("pytest", "pytest-xdist", "nbval", "hypothesis", "polars", "psutil"),
    *("beautifulsoup4", "markdown-it-py", "mdit-py-plugins"),
]
NEEDS_MORE = re.compile(r"^(from|import) (tools|benchmarks|dask|distributed)\b", re.M)
PLATFORMS = [
    *("x86_64-apple-darwin", "aarch64-apple-darwin", "x86_64-pc-windows-msvc"),
    *("x86_64-manylinux_2_28", "aarch64-manylinux_2_28"),
]


def find_python(release):
    program = shutil.which(f"python{release}")
    if not program or subprocess.run([program, "-V"]).returncode:  # pyenv leaves dead names
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"python{release} is not on PATH")
    return program


def assert_passes(*command, **options):
    result = subprocess.run(command, cwd=ROOT, capture_output=True, encoding="utf-8", **options)
    assert result.returncode == 0, result.stdout[-20_000:] + result.stderr


def library_tests():
    """Return the doctests, the claims' and the library's tests, and chapters 19 and 20."""
    large_models = [next(ROOT.glob(f"tests/snapshots/{number}-*")) for number in (19, 20)]
    return ["goodsim", *large_models] + [
        path
        for path in sorted(ROOT.glob("tests/**/test_*.py"))
        if path.relative_to(ROOT).parts[1] not in TOOL_FOLDERS
        and not NEEDS_MORE.search(path.read_text(encoding="utf-8"))
    ]


def install(folder, base, *packages):
    """Return the Python of a new environment that has the library and can run its tests."""
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    runners = [f"{name}=={version(name)}" for name in TEST_PACKAGES]
    assert_passes(*UV, "venv", "--python", base, folder)
    assert_passes(*UV, "pip", "install", "--python", python, "-e", ".[class]", *packages, *runners)
    return python


def assert_tests_pass(python, *tests, **settings):
    # uv compiles nothing, so each kernel would otherwise compile SciPy again.
    variables = os.environ | {"PYTHONDONTWRITEBYTECODE": ""} | settings
    options = ["-q", "-n", "2", "--dist", "loadfile", "-m", "not slow"]
    assert_passes(python, "-m", "pytest", *options, *tests, env=variables)


def pins():
    return (ROOT / "requirements.txt").read_text(encoding="utf-8").replace("-e .\n", "")


def test_every_chapter_passes_on_the_newest_python_with_the_pins(tmp_path):
    (tmp_path / "pins.txt").write_text(pins(), encoding="utf-8")
    python = install(tmp_path / "venv", find_python(NEWEST), "-c", tmp_path / "pins.txt")
    assert_tests_pass(python, "tests/snapshots")


@pytest.mark.skipif(platform.machine() not in ("x86_64", "AMD64"), reason="names x86 routines")
def test_every_chapter_passes_with_the_rounding_of_an_old_processor():
    assert_tests_pass(
        sys.executable,
        "tests/snapshots",
        OPENBLAS_CORETYPE="Nehalem",
        NPY_DISABLE_CPU_FEATURES="X86_V3 X86_V4 AVX512_ICL AVX512_SPR",
    )


def test_the_library_and_the_large_models_pass_on_the_newest_python_and_packages(tmp_path):
    assert_tests_pass(install(tmp_path, find_python(NEWEST)), *library_tests())


def test_the_library_and_the_large_models_pass_on_the_oldest_python_and_packages(tmp_path):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    ranges = project["dependencies"] + project["optional-dependencies"]["class"]
    oldest = [re.sub(r">=([\d.]+).*", r"==\1", requirement) for requirement in ranges]
    assert_tests_pass(install(tmp_path, find_python(OLDEST), *oldest), *library_tests())


@pytest.mark.parametrize("release", [OLDEST, NEWEST])
@pytest.mark.parametrize("system", PLATFORMS)
def test_every_pin_has_a_wheel(system, release):
    target = ["--python-platform", system, "--python-version", release]
    assert_passes(*UV, "pip", "compile", "-", "--only-binary", ":all:", *target, input=pins())


def test_the_python_of_a_mac_says_which_one_is_needed(tmp_path):
    shutil.copytree(ROOT / "tools", tmp_path / "tools")
    for name in ("requirements.txt", "pyproject.toml"):
        shutil.copy(ROOT / name, tmp_path)
    command = [find_python("3.9"), "-m", "tools", "book"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert result.returncode == 1
    assert result.stderr.startswith(f"The book needs Python {OLDEST} to {NEWEST}, and this is 3.9")
    assert not (tmp_path / ".venv").exists()
