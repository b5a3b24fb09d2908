"""Where a submission runs: the limits, the confinement by bubblewrap, and the installed code."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from dataclasses import dataclass
from pathlib import Path

from tools.coursework.course import digest
from tools.environment import ROOT

_SYSTEM = "/usr /bin /sbin /lib /lib64 /etc/alternatives /etc/ld.so.cache /etc/fonts"
_SCRATCH_BYTES = 2**28


@dataclass(frozen=True)
class Sandbox:
    course: Path
    timeout: float = 30.0  # seconds for a cell
    memory: float = 2.0  # gigabytes for a submission
    confined: bool = True

    def command(self, sockets: Path) -> list[str]:
        """Return what to put before a command. Of the real files, it can write only `sockets`."""
        if not self.confined:
            return []
        prefixes = [Path(sys.prefix), Path(sys.base_prefix)]
        shown = {*map(Path, _SYSTEM.split()), *prefixes, *map(Path.resolve, prefixes)}
        shown.add(ROOT / "goodsim")
        # Nothing else exists in there, so these need covering only if they lie in what is shown.
        private = map(Path.resolve, (Path.home(), ROOT, self.course))
        hidden = {path for path in private if not shown.isdisjoint(path.parents)}
        words = [shutil.which("bwrap") or "bwrap", "--unshare-all", "--die-with-parent"]
        words += ["--cap-drop", "ALL", "--proc", "/proc", "--dev", "/dev"]
        words += ["--unsetenv", "JPY_PARENT_PID"]  # the kernel cannot see that process
        for scratch in ("/tmp", "/dev/shm"):
            words += ["--size", str(_SCRATCH_BYTES), "--tmpfs", scratch]
        for path in map(str, sorted(shown | hidden)):
            words += ["--tmpfs", path] if Path(path) in hidden else ["--ro-bind-try", path, path]
        link = Path(sys.executable)
        while link.is_symlink():  # the way to Python may lead through, say, ~/.local/bin
            if shown.isdisjoint(link.parents):
                words += ["--symlink", str(link.resolve()), str(link)]
            link = Path(os.path.normpath(link.parent / link.readlink()))
        words += ["--bind", str(sockets), str(sockets), "--chdir", "/tmp"]
        for path in map(str, [*hidden, "/proc", "/dev", "/"]):
            words += ["--remount-ro", path]
        return [*words, "prlimit", f"--data={self.memory * 1e9:.0f}", "--core=0"]

    def variables(self, folder: Path) -> dict[str, str]:
        inherited = {"PATH": os.defpath, "USER": "student"} if self.confined else dict(os.environ)
        return inherited | {
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{inherited.get('PATH', '')}",
            "HOME": "/tmp" if self.confined else str(folder),
            "PYTHONPATH": str(ROOT),
            "PYTHONUTF8": "1",
            "OMP_NUM_THREADS": "1",  # each thread reserves memory
            "PIP_NO_INDEX": "1",  # or pip waits for the network until the cell times out
        }

    def check(self) -> None:
        try:
            with tempfile.TemporaryDirectory() as folder:
                trial = [*self.command(Path(folder)), sys.executable, "-c", ""]
                subprocess.run(trial, capture_output=True, text=True, check=True)
        except (OSError, subprocess.CalledProcessError) as error:
            raise SystemExit(
                f"Cannot confine the submissions: {getattr(error, 'stderr', error)}".strip()
                + "\nThat needs Linux, and bubblewrap 0.7 or later with the right to make user"
                " namespaces.\nTo run the students' code with your own rights, add SANDBOX=no."
            ) from error

    def fingerprint(self) -> str:
        """Return a digest of all that a result depends on, but the notebook and the limits."""
        packages = sorted(Path(sysconfig.get_path("purelib")).glob("*.dist-info"))
        code = sorted([*ROOT.glob("goodsim/**/*.py"), *Path(__file__).parent.glob("*.py")])
        facts = [sys.version, self.confined, [path.read_bytes() for path in code]]
        facts += [(path.name, path.stat().st_mtime) for path in packages]
        return digest(facts)
