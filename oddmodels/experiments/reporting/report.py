"""A run folder's report: tables in three formats, plots, and one page that shows them all."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from oddmodels.errors import InputError
from oddmodels.experiments import plots
from oddmodels.experiments.formats import markdown_text, to_markdown, write_table
from oddmodels.experiments.reporting import tables
from oddmodels.experiments.reporting.analysis import OVER_ALL, Analysis
from oddmodels.experiments.rows import SOLVED
from oddmodels.experiments.store import Store, read_plan
from oddmodels.runtime.files import replacing

_DRAWN = ("objective", "seconds", "gap", "train_accuracy", "test_accuracy", "nodes", "support")
_LISTING = ".written"


def write_report(
    folder: str | os.PathLike[str],
    output: str | os.PathLike[str] | None = None,
    *,
    by: Sequence[str] | str | None = None,
    within: Sequence[str] | str | None = None,
    baseline: str | None = None,
    per: Sequence[str] | str | None = None,
    plot_formats: Sequence[str] = ("png", "pdf"),
) -> dict[str, pd.DataFrame]:
    """
    Write a run folder's tables and plots, with ``report.md`` to show them; return the tables.

    Options that are not given come from the config's ``[report]`` table.

    Parameters
    ----------
    folder
        The run folder. It may be unfinished.
    output
        Where to write; by default ``report/`` inside it.
    by
        The settings that are compared. The default is the method, and whatever else varies in how
        problems are solved.
    within
        Settings for each of whose values a separate comparison is made.
    baseline
        The contender against which the others are tested; by default the first.
    per
        Settings by which means are broken down; by default data, skeleton and node cost.
    plot_formats
        Any of "png", "pdf" and "svg". Give none to skip the plots.
    """
    for suffix in set(plot_formats) - {"png", "pdf", "svg"}:
        raise InputError(f"Plots can be png, pdf or svg, not {suffix!r}.")
    plan = read_plan(folder)
    table = Store(folder).table(plan["runs"])
    stored = dict(plan["report"])
    if by is not None or within is not None:
        stored.pop("baseline", None)  # it names a contender of another comparison
    if by is not None:
        stored.pop("within", None)
    given: dict[str, Any] = {"by": by, "within": within, "baseline": baseline, "per": per}
    analysis = Analysis(table, **stored | {k: v for k, v in given.items() if v is not None})

    page = _Page(Path(folder, "report") if output is None else Path(output), plot_formats)
    page.text("# Report")
    state = f"{len(table):,} of {len(plan['runs']):,} runs have ended."
    page.text(f"{state} Contenders differ in: {', '.join(analysis.by)}.")
    _add_tables(page, analysis)
    _add_plots(page, analysis)
    _add_breakdowns(page, analysis)
    counts = table["versions"].value_counts().rename("runs").reset_index()
    page.table("versions", counts, "Versions")
    page.finish()
    return page.tables


def _add_tables(page: _Page, analysis: Analysis) -> None:
    page.table(
        "summary",
        tables.summary(analysis),
        "All runs",
        "A mean is over the instances where no contender lacks the figure; compared counts those "
        "of the objective. Times are over all runs: one that failed, or whose solver proved "
        "nothing, counts at least its time limit. sgm is the shifted geometric mean, with a shift "
        "of 1 s or 100 nodes.",
    )
    page.table(
        "ablation",
        tables.ablation(analysis),
        "One block at a time",
        "A ratio above 1 means that the formulation does worse without the block. Ratios are "
        "geometric means with the same shifts, and p tests the paired times.",
    )
    page.table(
        "effort",
        tables.effort(analysis),
        "The root, early diagrams and cuts",
        "A mean is over the instances where no contender lacks the figure; roots counts those of "
        "the root bound. The primal integral and the closed share of "
        "the root gap refer to the best objective that any run found on the same problem.",
    )
    costed = "train_cost" in analysis.runs and "train_accuracy" not in analysis.runs
    page.table(
        "cost" if costed else "accuracy",
        tables.accuracy(analysis),
        f"{'Cost' if costed else 'Accuracy'} and size",
        f"Among runs that differ only in {' or '.join(analysis.tuned)}, the best on "
        "validation counts. A tie goes to the larger value."
        if analysis.tuned
        else "Means over the instances where no contender lacks a diagram.",
    )
    page.table(
        "tests",
        tables.tests(analysis),
        f"Against {markdown_text(analysis.baseline)}",
        "Two-sided Wilcoxon signed-rank tests. lower, tied and higher count the contender's pairs. "
        "p_holm corrects for testing several contenders. Runs on one data set are not independent, "
        "so p_data_sets repeats the test on the means of each set.",
    )
    page.table(
        "disagreements",
        tables.contradictions(analysis),
        "Proofs that disagree",
        "These runs solved the same problems and contradict each other.",
    )
    page.table("failures", tables.failures(analysis), "Failed runs")


def _add_plots(page: _Page, analysis: Analysis) -> None:
    if not page.plot_formats:
        return
    page.text("## Plots")
    runs = analysis.runs

    def distribution(measure: str) -> Callable[[Any, pd.DataFrame], None]:
        def draw(ax: Any, some: pd.DataFrame) -> None:
            named = some.groupby("contender")[measure]
            values = {n: named.get_group(n) for n in analysis.contenders if n in named.groups}
            plots.plot_distribution(values, ax)
            tuned = analysis.tuned and measure not in OVER_ALL
            note = f" ({' or '.join(analysis.tuned)} chosen on validation)" if tuned else ""
            ax.set_xlabel(measure.replace("_", " ") + note)

        return draw

    height = 1.1 + 0.42 * len(analysis.contenders)
    for measure, rows in analysis.measures():
        if measure in (*_DRAWN, "primal_integral", "train_cost", "test_cost", *analysis.own):
            page.plot(measure, rows, distribution(measure), height)
    for column in analysis.tuned:
        titled = runs.assign(group=(runs["group"] + f" {column} " + runs[column].astype(str)))
        draw = distribution("objective")
        page.plot(f"objective_per_{column}", titled, draw, height)

    timed = runs[runs["solver"] != "none"]
    timed = timed.assign(seconds=timed["seconds"].where(timed["status"].isin(SOLVED)))
    if timed["seconds"].notna().any():
        for name, plot in (
            ("performance_profile", plots.plot_performance_profile),
            ("solved_over_time", plots.plot_solved_over_time),
        ):
            page.plot(
                name,
                timed,
                lambda ax, some: plot(analysis.side_by_side(some, "seconds"), ax),
                max(3.4, 0.25 * len(analysis.contenders)),
            )


def _add_breakdowns(page: _Page, analysis: Analysis) -> None:
    for column in analysis.per:
        for measure, _ in analysis.measures():
            title = f"Mean {measure.replace('_', ' ')} per {column.replace('_', ' ')}"
            page.table(
                f"{measure}_per_{column}", tables.breakdown(analysis, measure, column), title
            )


class _Page:
    """Writes each table and plot to its own files, and collects them in report.md."""

    def __init__(self, folder: Path, plot_formats: Sequence[str]) -> None:
        try:
            folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(f"Cannot write to {folder}: {error.strerror}.") from error
        self.folder, self.plot_formats = folder, plot_formats
        self.tables: dict[str, pd.DataFrame] = {}
        self._parts: list[str] = []
        self._written: list[str] = []
        listing = folder / _LISTING
        self._earlier = set(listing.read_text().split()) if listing.is_file() else set()
        self._require_ours("report.md")

    def _require_ours(self, name: str) -> None:
        if name not in {*self._earlier, *self._written} and (self.folder / name).exists():
            raise InputError(
                f"The report would overwrite {self.folder / name}, which no report wrote. "
                "Choose another folder, or remove that file first."
            )

    def _path(self, name: str) -> Path:
        self._require_ours(name)
        self._written.append(name)
        # Listed at once, so that a report that is interrupted can be written again.
        self._list({*self._earlier, *self._written})
        return self.folder / name

    def text(self, text: str) -> None:
        self._parts.append(text.strip())

    def table(self, name: str, table: pd.DataFrame, title: str, note: str = "") -> None:
        if table.empty:
            return
        self.tables[name] = table
        for suffix in ("csv", "md", "tex"):
            write_table(table, self._path(f"{name}.{suffix}"))
        cut = f"The first 100 of {len(table):,} rows; see {name}.csv." * (len(table) > 100)
        for part in filter(None, (f"## {title}", note, cut, to_markdown(table.head(100)))):
            self.text(part)

    def plot(self, name: str, rows: pd.DataFrame, draw: Any, height: float) -> None:
        """One panel for each group of rows, above each other."""
        from matplotlib.figure import Figure

        groups = list(rows.groupby("group", sort=False))
        figure = Figure(figsize=(7.5, height * len(groups)), layout="constrained")
        axes = figure.subplots(len(groups), squeeze=False)[:, 0]
        for ax, (title, some) in zip(axes, groups):
            draw(ax, some)
            ax.set_title(plots.literal(title).strip(), loc="left", fontsize="medium")
        limits = [ax.get_xlim() for ax in axes]
        for ax in axes:
            if ax.get_xscale() == "linear":  # curves end at their own panel's edge
                ax.set_xlim(min(low for low, _ in limits), max(high for _, high in limits))
        for suffix in self.plot_formats:
            with replacing(self._path(f"{name}.{suffix}")) as scratch:
                figure.savefig(scratch, dpi=130)
        shown = next((s for s in self.plot_formats if s != "pdf"), None)
        self.text(f"![{name}]({name}.{shown})" if shown else f"[{name}]({name}.pdf)")

    def finish(self) -> None:
        """Write the page, and remove what an earlier report wrote and this one did not."""
        with replacing(self._path("report.md")) as scratch:
            scratch.write_text("\n\n".join(self._parts) + "\n", "utf-8", "backslashreplace")
        for name in (self._earlier - set(self._written)) & set(os.listdir(self.folder)):
            (self.folder / name).unlink()
        self._list(set(self._written))

    def _list(self, names: set[str]) -> None:
        with replacing(self.folder / _LISTING) as scratch:
            scratch.write_text("\n".join(sorted(names)))
