"""Run the shipped studies, and put their summaries into docs/papers.md.

python -m benchmarks.papers OUT [the options of swarmids study]
"""

import os
import re
import subprocess
import sys
import time
from pathlib import Path

PAGE = Path(__file__).parents[1] / "docs" / "papers.md"
STUDIES = ("ffa-alo", "hybrid-pairs", "mabc-epso", "goa-c45", "geo-ssa-anfis", "ranking")


def section(name: str, out: Path, options: list[str]) -> str:
    if out.exists():
        raise SystemExit(f"{out} exists, and would be resumed rather than timed.")
    began = time.perf_counter()
    command = [sys.executable, "-m", "swarmids", "study", name, "--out", str(out), *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    seconds = time.perf_counter() - began
    title, rest = (out / "summary.md").read_text(encoding="utf-8").split("\n", 1)
    rest = re.sub(r"^\*\*(.+)\*\*$", r"### \1", rest, flags=re.MULTILINE)
    return f"## {name}\n\n{title} ({seconds:.0f} s on {os.cpu_count()} cores)\n{rest}"


def main() -> None:
    if len(sys.argv) < 2 or sys.argv[1].startswith("-"):
        raise SystemExit(__doc__)
    out, *options = sys.argv[1:]
    sections = [section(name, Path(out, name), options) for name in STUDIES]
    opening, _ = PAGE.read_text(encoding="utf-8").split(f"## {STUDIES[0]}\n")
    PAGE.write_text(opening + "\n".join(sections), encoding="utf-8")


if __name__ == "__main__":
    main()
