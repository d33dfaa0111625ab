"""Draws the results that measure.py saved, each against its target, as docs/performance.svg."""

import argparse
import json
from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from harness import PROJECT, Result

MET = "#2a7ab0"
MISSED = "#d1603d"
TICKS = [0.25, 0.5, 1, 2, 4]


def margin(result: Result) -> float:
    """Above 1 is better than the target, whichever way that points."""
    if result.at_least is not None:
        return result.value / result.at_least
    assert result.at_most is not None
    return result.at_most / result.value


def draw(results: list[Result]) -> Figure:
    figure = Figure(figsize=(9, 0.8 + 0.26 * len(results)), layout="constrained")
    axes = figure.subplots()
    bars = axes.barh([result.title for result in results],
                     [margin(result) - 1 for result in results], left=1, height=0.7,
                     color=[MISSED if result.missed() else MET for result in results])
    axes.bar_label(bars, [f"{float(f'{result.value:.3g}'):,g} "
                          f"({result.at_least or result.at_most:,g})" for result in results],
                   padding=4)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.set(xscale="log", xlim=(TICKS[0], TICKS[-1]), ylim=(len(results) - 0.4, -0.6),
             xlabel="Times better than the target. Labels: measured (target)")
    axes.set_xticks(TICKS, [f"{tick:g}" for tick in TICKS])
    axes.minorticks_off()
    axes.tick_params(left=False)
    axes.spines[["top", "right", "left"]].set_visible(False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", type=Path, default=[PROJECT / "build/bench.json"])
    results = [Result(**saved) for file in parser.parse_args().files
               for saved in json.loads(file.read_text())]
    # Text stays text, and the same results give the same file.
    matplotlib.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "", "font.size": 9})
    figure = draw([result for result in results if result.at_least or result.at_most])
    figure.savefig(PROJECT / "docs/performance.svg", metadata={"Date": None})


if __name__ == "__main__":
    main()
