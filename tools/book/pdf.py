"""Build the PDF strictly: `python -m tools.book.pdf [SOLUTIONS=no]`.

LaTeX exits with success when a reference is undefined, a character is missing or a line runs off
the page, so its log is read for those.
"""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from tools.book import build, chapters, edition

LATEX = build.BUILD / "latex"
PDF = build.PDF

DEBIAN_PACKAGES = (
    "texlive-xetex texlive-latex-extra texlive-fonts-recommended latexmk fonts-texgyre "
    "fonts-dejavu-core fonts-dejavu-extra"
)
_INSTALL = f"""The PDF needs TeX, and {{missing}} was not found. Install it with:
  Debian, Ubuntu  sudo apt-get install --no-install-recommends {DEBIAN_PACKAGES}
  macOS           MacTeX (brew install --cask mactex-no-gui)
  Windows         TeX Live, in its full scheme"""

# In points. The margin is 72, so this objects well before the edge of the paper.
_TOLERATED_OVERHANG = 12
_OVERFULL = re.compile(r"Overfull \\[hv]box \(([\d.]+)pt too (?:wide|high)\)")
_FAULT = re.compile(
    r"^! |^\./\S+:\d+: |Missing character|(eference|Citation) .* undefined|multiply defined"
    r"|Float too large|box part has become overfull"
)


def make() -> None:
    for program in ("xelatex", "latexmk"):
        if not shutil.which(program):
            raise SystemExit(_INSTALL.format(missing=program))
    fingerprint = edition.fingerprint()
    PDF.unlink(missing_ok=True)
    build.sphinx("latex", LATEX, run=chapters.executable_pages())
    typeset(LATEX / "goodsim.tex").replace(PDF)
    edition.stamp(PDF).write_text(fingerprint)
    print(f"Wrote {PDF}")
    edition.offer_pdf(PDF, build.SITE)


def typeset(source: Path) -> Path:
    """Return the PDF of a LaTeX file. Any fault in the log ends the program."""
    options = ["-norc", "-xelatex", "-interaction=nonstopmode", "-halt-on-error", "-recorder-"]
    result = subprocess.run(
        ["latexmk", *options, source.name],
        cwd=source.parent,
        env=os.environ | {"max_print_line": "10000"},  # one message to a line of the log
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    log = source.with_suffix(".log")
    found = faults(log.read_text(encoding="utf-8", errors="replace")) if log.exists() else []
    if any("not found" in fault or "cannot be found" in fault for fault in found):
        found.append(_INSTALL.format(missing="a part of it"))
    if result.returncode and not found:
        found.append((result.stdout + result.stderr).decode(errors="replace")[-2000:])
    if found:
        raise SystemExit("\n".join([f"Faults in {source} (see {log.name} beside it):", *found]))
    return source.with_suffix(".pdf")


def faults(log: str) -> list[str]:
    """Return the lines of a LaTeX log that mean something is wrong on the page."""

    def is_fault(line: str) -> bool:
        overfull = _OVERFULL.match(line)
        return float(overfull[1]) > _TOLERATED_OVERHANG if overfull else bool(_FAULT.search(line))

    return list(dict.fromkeys(filter(is_fault, log.splitlines())))


if __name__ == "__main__":
    if unknown := edition.take_setting(sys.argv[1:]):
        raise SystemExit(f"The PDF takes only SOLUTIONS=no, got {' '.join(unknown)}.")
    make()
