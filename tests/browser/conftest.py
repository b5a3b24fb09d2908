"""Chromium, the built site and JupyterLab, all on this computer. Every other request is refused."""

import functools
import os
import re
import secrets
import shutil
import socket
import subprocess
import sys
import threading
import time
from dataclasses import dataclass
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.classroom.support import sample_book
from tools.book.build import SITE

AXE = "axe-core@4.14.1"
PATIENCE = 90  # seconds; only a failure waits this long

expect.set_options(timeout=1000 * PATIENCE)


@pytest.fixture(scope="session")
def browser():
    # The headless shell draws no window around a page, which saves seconds in each test.
    usual = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    names = [os.environ["CHROMIUM"]] if "CHROMIUM" in os.environ else usual
    program = next(filter(None, map(shutil.which, names)), None)
    if program is None:
        pytest.fail("Install Chromium, or give its path in the variable CHROMIUM.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-quic"])


@pytest.fixture
def page(browser):
    """A tab. Its test fails if it has asked for anything from another computer."""
    outside = []

    def refuse(route):
        outside.append(route.request.url)
        route.abort()

    context = browser.new_context(viewport={"width": 1280, "height": 800}, reduced_motion="reduce")
    context.set_default_timeout(1000 * PATIENCE)
    context.route(re.compile(r"^(?!http://127\.0\.0\.1:)"), refuse)
    yield context.new_page()
    context.close()
    assert not outside


@pytest.fixture(scope="session")
def site():
    if not (SITE / "index.html").exists():
        pytest.fail("Build the site first, with `make book`.")

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *arguments):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), functools.partial(Quiet, directory=SITE)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="session")
def axe(tmp_path_factory):
    folder = tmp_path_factory.mktemp("axe")
    if not (npm := shutil.which("npm")):
        pytest.fail("Install npm: the accessibility checks take axe-core from it.")
    options = ["--silent", "--no-audit", "--no-fund", "--ignore-scripts", "--prefer-offline"]
    subprocess.run([npm, "install", "--prefix", folder, *options, AXE], check=True)
    return folder / "node_modules/axe-core/axe.min.js"


@dataclass
class Lab:
    folder: Path
    data: Path
    port: int
    token: str

    def url(self, path):
        return f"http://127.0.0.1:{self.port}/{path}?token={self.token}"


@pytest.fixture(scope="session")
def lab(tmp_path_factory):
    """JupyterLab as `make class` starts it, in the sample book, with settings of its own."""
    book, home = sample_book(tmp_path_factory.mktemp("book")), tmp_path_factory.mktemp("jupyter")
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    lab = Lab(book / "notebooks/student", home / "data", port, secrets.token_hex())
    variables = {
        "JUPYTER_TOKEN": lab.token,
        "JUPYTER_CONFIG_DIR": str(home / "config"),
        "JUPYTER_DATA_DIR": str(lab.data),
    }
    options = ["--no-browser", "--ip=127.0.0.1", f"--port={lab.port}", "--port-retries=0"]
    if hasattr(os, "geteuid") and os.geteuid() == 0:
        options.append("--allow-root")
    command, log = [sys.executable, "-m", "tools.classroom.lab", *options], home / "log"
    with log.open("w") as stream:
        server = subprocess.Popen(
            command, cwd=book, env=os.environ | variables, stdout=stream, stderr=stream
        )
    try:
        deadline = time.monotonic() + PATIENCE
        while "is running at" not in log.read_text():
            assert server.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.2)
        yield lab
    finally:
        server.terminate()
        server.wait()
