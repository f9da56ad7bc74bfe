"""From a study's results to the files in its folder."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from swarmids.report import formats
from swarmids.report.drawing import Drawing
from swarmids.report.page import Block, Chart, Notes, Page, ReportTable, Section, Tile
from swarmids.studies.datasets import StudyData
from swarmids.studies.export import CLUSTERING_COLUMNS, RESULT_COLUMNS, as_csv
from swarmids.studies.protocols import title_of
from swarmids.studies.record import record_of
from swarmids.studies.results import Result, grouped, paired
from swarmids.studies.sections.comparisons import comparison_sections
from swarmids.studies.sections.experiments import clustering_section, experiment_sections
from swarmids.studies.sections.method import departures, failure_section, method_section
from swarmids.studies.sections.palette import Palette
from swarmids.studies.sections.printed import Reproduction, reproduce
from swarmids.studies.sections.versions import unpaired_sections, version_warnings
from swarmids.studies.sections.warnings import study_warnings
from swarmids.studies.specification import CLUSTERING
from swarmids.studies.study_file import StudyFile
from swarmids.support.output import atomic_write
from swarmids.support.own_files import LISTING, STUDY_FOLDERS


class Summary(NamedTuple):
    warnings: list[str]
    blocks: list[ReportTable | Notes]  # the paper's figures beside ours, or else the rankings


def write_results(
    folder: Path,
    file: StudyFile,
    data: StudyData,
    results: Sequence[Result],
    run_warnings: Sequence[str],
    reread: Sequence[str] = (),
    to_do: int = 0,
) -> Summary:
    """`reread` names the data sets that now read differently, and `to_do` runs are missing."""
    scored = [result for result in results if result.run.experiment != CLUSTERING]
    clustered = [result for result in results if result.run.experiment == CLUSTERING]
    formats.write_text(folder / "results.csv", as_csv(scored, RESULT_COLUMNS))
    if clustered:
        formats.write_text(folder / "clustering.csv", as_csv(clustered, CLUSTERING_COLUMNS))

    record = record_of(file.study, data, results)
    formats.write_text(folder / "record.json", json.dumps(record, indent=2) + "\n")

    palette = Palette(results)
    paper = reproduce(file.study, results)
    opening: list[Block] = [Notes("Verdict", paper.verdict)] * bool(paper.verdict)
    opening += [*paper.tables, *departures(file)]
    comparable, apart = paired(scored)
    rankings = comparison_sections(file.study, comparable, palette) if comparable else []
    failed = [result for result in results if result.failed]
    sections = [
        failure_section(failed) if failed else None,
        Section("The paper" if paper.tables else "Remarks", opening) if opening else None,
        *rankings,
        *experiment_sections(comparable, palette),
        *unpaired_sections(apart, palette),
        clustering_section(clustered) if clustered else None,
        Section("Warnings", [Notes("From the runs", run_warnings)]) if run_warnings else None,
        method_section(file, data, results, record),
    ]
    part = f"This is a part of the study: {len(results):,} of its {len(results) + to_do:,} runs."
    warnings = [part] * bool(to_do) + study_warnings(file, data, results)
    page = Page(
        file.study.title or file.path.stem,
        file.study.about,
        [*warnings, *version_warnings(results, apart, reread, data)],
        tiles=_tiles(results, paper),
        sections=list(filter(None, sections)),
    )
    _write_blocks(folder, page.sections)
    formats.write_text(folder / "report.html", formats.html(page))

    ranked = [] if paper.tables else [replace(s.blocks[0], title=s.title) for s in rankings]
    shown = [
        b for b in (*ranked, *opening) if isinstance(b, ReportTable | Notes) and not _is_folded(b)
    ]
    heading = Notes(page.title, [*filter(None, [page.lead]), *page.warnings])
    formats.write_text(folder / "summary.md", "\n".join(map(formats.markdown, [heading, *shown])))
    return Summary(list(page.warnings), shown)


def _is_folded(block: Block) -> bool:
    return isinstance(block, ReportTable) and block.folded


def _tiles(results: Sequence[Result], paper: Reproduction) -> list[Tile]:
    def count(factor: str) -> int:
        return sum(1 for (name,) in grouped(results, factor) if name != "")

    tiles = [
        Tile("Runs", f"{len(results):,}", f"data sets: {count('data')}, seeds: {count('seed')}"),
        Tile("Optimizers", str(count("optimizer")), f"classifiers: {count('classifier')}"),
    ]
    for protocol, (met, total) in paper.figures.items():
        tiles.append(Tile(title_of(protocol), f"{met} of {total}", "printed figures reached"))
    return tiles


def _write_blocks(folder: Path, sections: Sequence[Section]) -> None:
    """Write the tables and charts, and remove those of an earlier report that this one lacks."""
    files, listing = dict(_files(sections)), folder / LISTING
    earlier = listing.read_text(encoding="utf-8").split() if listing.exists() else []
    for kind in STUDY_FOLDERS:
        (folder / kind).mkdir(exist_ok=True)
        for path in list((folder / kind).iterdir()):
            if (name := f"{kind}/{path.name}") in earlier and name not in files:
                path.unlink()
    formats.write_text(listing, "\n".join(files))
    for name, content in files.items():
        with atomic_write(folder / name) as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)


def _files(sections: Sequence[Section]) -> Iterator[tuple[str, str | bytes]]:
    """Each table and chart, named after its section and its title."""
    taken: Counter[str] = Counter()
    for section in sections:
        for block in section.blocks:
            title = f"{section.title}: {block.title}"
            stem = re.sub("[^a-z0-9]+", "-", title.lower()).strip("-")[:120]
            taken[stem] += 1
            name = stem if taken[stem] == 1 else f"{stem}_{taken[stem]}"
            if isinstance(block, Chart):
                yield f"charts/{name}.svg", formats.svg(replace(block, title=title))
                if isinstance(block.svg, Drawing):
                    yield f"charts/{name}.pdf", block.svg.pdf(title, block.note)
                    yield f"charts/{name}.csv", formats.csv_text(block.svg.rows)
            elif isinstance(block, ReportTable):
                titled = replace(block, title=title)
                yield f"tables/{name}.md", formats.markdown(titled)
                yield f"tables/{name}.tex", formats.latex(titled)
