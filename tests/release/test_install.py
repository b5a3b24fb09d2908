"""The library, the course pack and a downloaded notebook, for someone without the checkout."""

import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import time
from urllib.request import urlopen

import pytest
from nbclient import NotebookClient
from nbformat import read, v4

from tests.classroom.support import real_notebooks
from tools.book.chapters import ROOT
from tools.classroom import install, pack, start

pytestmark = pytest.mark.slow

CHAPTER = "04-lipschitz"
WINDOWS = sys.platform == "win32"
PYTHON = "Scripts/python.exe" if WINDOWS else "bin/python"

FIT = """
import sys
from sklearn.datasets import load_breast_cancer
from sklearn.pipeline import make_pipeline
import goodsim as gs

assert gs.__file__.startswith(sys.prefix), gs.__file__
X, y = load_breast_cancer(return_X_y=True)
model = make_pipeline(gs.UnitBallScaler(), gs.LandmarkClassifier(random_state=0))
print(model.fit(X[::2], y[::2]).score(X[1::2], y[1::2]))
"""


def call(*command, cwd):
    return subprocess.check_output(command, cwd=cwd, text=True)


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the working tree as it is now."""
    folder = tmp_path_factory.mktemp("repository")
    files = call("git", "ls-files", "-z", "-co", "--exclude-standard", cwd=ROOT).split("\0")
    for file in (file for file in files if (ROOT / file).is_file()):
        (folder / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(ROOT / file, folder / file)
    author = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "."], [*author, "commit", "--no-gpg-sign", "-m", "Copy"]):
        call("git", *command, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """The downloads of a site that has one chapter, and no repository to point to."""
    site = tmp_path_factory.mktemp("site")
    (student := site / "notebooks/student").mkdir(parents=True)
    shutil.copy(real_notebooks(tmp_path_factory) / f"student/{CHAPTER}.ipynb", student)
    pack.write(site)
    return site


@pytest.fixture(scope="module", autouse=True)
def as_a_student():
    with pytest.MonkeyPatch.context() as patch:
        patch.delenv("PYTHONPATH", raising=False)
        patch.delenv("PYTHONDONTWRITEBYTECODE", raising=False)
        patch.setenv("PIP_NO_COMPILE", "0")  # pip reads 0 as "do not compile", which saves time
        yield


@pytest.fixture(scope="module")
def course(site, tmp_path_factory):
    """Return the pack's folder, set up as its README says, and the command that opens it."""
    empty = tmp_path_factory.mktemp("course") / "my course"
    shutil.unpack_archive(site / pack.PACK, empty)
    [folder] = empty.iterdir()
    lines = re.findall(r"^    (.+)", (folder / "README.txt").read_text(encoding="utf-8"), re.M)
    create, fill, open_lab = (line.split() for line in (lines[3:] if WINDOWS else lines[:3]))
    call(sys.executable, *create[1:], cwd=folder)
    call(folder / fill[0], *fill[1:], cwd=folder)
    return folder, open_lab


def run_notebook(notebook, python, folder):
    """Run all cells in that Python, and return their outputs."""
    client = NotebookClient(notebook, timeout=900)
    client.km = client.create_kernel_manager()
    client.km.kernel_spec.argv = [str(python), "-m", "ipykernel", "-f", "{connection_file}"]
    client.execute(cwd=folder)
    return [output for cell in notebook.cells for output in cell.get("outputs", [])]


def wait_until_listening(server, port):
    """Jupyter says that it is running a moment before it is."""
    while server.poll() is None:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.2)


def test_the_wheel_alone_fits_the_breast_cancer_data(site, tmp_path):
    python, uv = tmp_path / "venv" / PYTHON, [sys.executable, "-m", "uv", "--quiet"]
    call(*uv, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    call(*uv, "pip", "install", "--python", python, site / pack.WHEEL, cwd=tmp_path)
    assert float(call(python, "-c", FIT, cwd=tmp_path)) > 0.93
    extras = "import importlib.util as u; print(u.find_spec('tools'), u.find_spec('matplotlib'))"
    assert call(python, "-c", extras, cwd=tmp_path).split() == ["None", "None"]


def test_the_course_pack_does_what_its_readme_says(course):
    folder, (python, *lab) = course
    outputs = run_notebook(read(folder / f"{CHAPTER}.ipynb", as_version=4), folder / python, folder)
    assert any(output.get("text") == "Not attempted yet.\n" for output in outputs)
    assert any("goodsim-slider" in out.get("data", {}).get("text/html", "") for out in outputs)

    with socket.create_server(("127.0.0.1", 0)) as spare:
        port, token = spare.getsockname()[1], secrets.token_hex()
    options = ["--no-browser", "--allow-root", "--ip=127.0.0.1", f"--port={port}"]
    variables = os.environ | {"JUPYTER_TOKEN": token, "JUPYTER_DATA_DIR": str(folder / ".data")}
    with subprocess.Popen(
        [folder / python, *lab, *options, "--port-retries=0"],
        cwd=folder,
        env=variables,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    ) as server:
        try:
            assert any("is running at" in line for line in server.stderr)
            wait_until_listening(server, port)
            for path, text in [
                (f"api/contents/{start.NAME}", f"({CHAPTER}.ipynb)"),
                (f"rise/{CHAPTER}.ipynb", "jupyterlab-rise"),
            ]:
                with urlopen(f"http://127.0.0.1:{port}/{path}?token={token}") as response:
                    assert text in response.read().decode()
        finally:
            server.terminate()


@pytest.mark.parametrize("source", ["wheel", "repository"])
def test_a_downloaded_notebook_installs_its_own_library(
    site, course, repository, source, tmp_path, monkeypatch
):
    # As on Colab: Jupyter and the scientific packages are there, and goodsim is not.
    python = course[0] / course[1][0]
    call(python, "-m", "pip", "uninstall", "--quiet", "--yes", "goodsim", cwd=tmp_path)
    notebook = read(site / f"notebooks/student/{CHAPTER}.ipynb", as_version=4)
    if source == "wheel":
        shutil.copy(site / pack.WHEEL, tmp_path)
    else:
        url = repository.as_uri().replace("file://", "file://localhost")  # older pips want a host
        monkeypatch.setenv("GOODSIM_REPOSITORY", url)
        notebook.cells[1].source = install.code()
    notebook.cells[2:] = [v4.new_code_cell(FIT)]  # in the kernel that has just installed it
    assert float(run_notebook(notebook, python, tmp_path)[-1].text) > 0.93
