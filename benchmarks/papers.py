"""Run the shipped studies, and put their summaries into docs/papers.md.

python -m benchmarks.papers OUT [STUDY...] [--full] [the other options of swarmids study]

Each study rewrites its own section as it ends. With --full a paper runs at its own budget, on the
seeds and splits of `IN_FULL`, and has a second section.
"""

import re
import shlex
import subprocess
import sys
from itertools import takewhile
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"
# What two cores do in about twenty minutes, all five together.
IN_FULL = {
    "ffa-alo": ["--seeds", "1", "--only", "experiment=main"],  # --full leaves its clustering as is
    "hybrid-pairs": ["--seeds", "2"],
    "mabc-epso": [],
    "goa-c45": ["--splits", "1", "--only", "experiment=21 features"],
    "geo-ssa-anfis": None,  # its usual run has the paper's budget
}
STUDIES = (*IN_FULL, "ranking")
FULL = ", in full"


def section(name: str, out: Path, options: list[str]) -> tuple[str, str]:
    """A heading, and the text under it."""
    full = "--full" in options
    part = (IN_FULL[name] or []) if full else []
    command = [sys.executable, "-m", "swarmids", "study", name, "--out", str(out), *part, *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    title, rest = (out / "summary.md").read_text(encoding="utf-8").split("\n", 1)
    rest = re.sub(r"^\*\*(.+)\*\*$", r"### \1", rest, flags=re.MULTILINE)
    if not full:
        return name, f"{title}\n{rest}"
    # The paper's first section has its title, its warnings and its departures.
    figures = rest[rest.index("### Verdict") :].partition("### Departures")[0]
    typed = shlex.join(["swarmids", "study", name, "--full", *part])
    return name + FULL, f"`{typed}`\n\n{figures}"


def with_section(page: str, heading: str, text: str) -> str:
    opening, *parts = re.split(r"^## (.+)\n\n", page, flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True)) | {heading: text}
    order = [name + ending for name in STUDIES for ending in ("", FULL)]
    texts = (f"## {name}\n\n{sections[name].rstrip()}\n" for name in order if name in sections)
    return opening + "\n".join(texts)


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    out, *rest = sys.argv[1:]
    named = list(takewhile(STUDIES.__contains__, rest))
    options = rest[len(named) :]
    full = "--full" in options
    for name in named or STUDIES:
        if full and IN_FULL.get(name) is None:
            print(f"{name} has no larger budget, so --full passes over it.")
            continue
        heading, text = section(name, Path(out, name + "-full" * full), options)
        page = with_section(PAGE.read_text(encoding="utf-8"), heading, text)
        PAGE.write_text(page, encoding="utf-8")


if __name__ == "__main__":
    main()
