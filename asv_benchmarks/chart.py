"""Draw the ratios that a page of the docs lists, but for those of its folded tables."""

import re
from pathlib import Path

FOLDED = re.compile(r"<details>.*?</details>", re.DOTALL)
RACE = re.compile(r"^\| ([^|]+) \|[^|]+\|[^|]+\) \| ([\d,.]+)× \|$", re.MULTILINE)


def draw(page: Path, chart: Path) -> None:
    """Write a bar for each race, which starts where fastclust and its peer are level."""
    import matplotlib
    from matplotlib.figure import Figure

    races = RACE.findall(FOLDED.sub("", page.read_text("utf-8")))
    if not races:
        return
    names = [re.sub(r"`| \(.*", "", case) for case, _ in races]
    ratios = [float(ratio.replace(",", "")) for _, ratio in races]
    places = range(len(races))
    figure = Figure(figsize=(9, 1 + 0.24 * len(races)), layout="constrained")
    axes = figure.subplots()
    axes.barh(places, [ratio - 1 for ratio in ratios], left=1, color="#7fb2d6")
    for place, ratio in zip(places, ratios, strict=True):
        axes.text(1.05 * max(ratio, 1), place, f"{ratio:,g}×", va="center", fontsize=8)
    axes.set(xscale="log", xlim=(min(1, *ratios), 2 * max(ratios)), ylim=(len(races) - 0.4, -0.6))
    axes.set_xlabel("times as fast as the fastest peer")
    axes.xaxis.set_major_formatter("{x:,g}×")
    axes.xaxis.set_minor_formatter("")
    axes.set_yticks(places, names, fontsize=8)
    axes.spines[["top", "right"]].set_visible(False)
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "fastclust"}):
        figure.savefig(chart, metadata={"Date": None})
