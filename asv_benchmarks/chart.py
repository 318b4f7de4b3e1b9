"""Draw the ratios that a page of the docs lists, for the cases with a target above one."""

import re
from pathlib import Path

ROW = re.compile(r"^\| ([^|]+) \|.*\| ([\d,.]+)× \| ([\d,.]+)× \|$", re.MULTILINE)


def draw(page: Path, chart: Path) -> None:
    """Write a bar for each case, with a mark at its target."""
    import matplotlib
    from matplotlib.figure import Figure

    cases = [
        (
            re.sub(r"`| \(.*", "", case),
            float(ratio.replace(",", "")),
            float(target.replace(",", "")),
        )
        for case, ratio, target in ROW.findall(page.read_text("utf-8"))
        if target != "1"
    ]
    if not cases:
        return
    names, ratios, targets = zip(*cases, strict=True)
    places = range(len(cases))
    figure = Figure(figsize=(9, 1 + 0.24 * len(cases)), layout="constrained")
    axes = figure.subplots()
    axes.barh(places, ratios, color="#7fb2d6")
    for place, ratio, target in zip(places, ratios, targets, strict=True):
        axes.text(1.15 * max(ratio, target), place, f"{ratio:,g}×", va="center", fontsize=8)
    axes.scatter(targets, places, marker="|", color="#222", label="target", zorder=3)
    axes.set(xscale="log", xlim=(1, 3 * max(ratios)), ylim=(len(cases) - 0.4, -0.6))
    axes.set_xlabel("times as fast as the fastest peer")
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.set_yticks(places, names, fontsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, loc="lower right")
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastclust"}):
        figure.savefig(chart, metadata={"Date": None})
