"""The commands and their arguments. Jobs are imported only when they run, so help is quick."""

import json
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Exit, Option, Typer

import fastclust
from fastclust.cli import options as shared
from fastclust.cli.launching import launch, require_present
from fastclust.cli.messages import say

app = Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)

SCORE_NAMES = {
    "precision": "B-cubed precision",
    "recall": "B-cubed recall",
    "f": "B-cubed F",
    "nmi": "NMI",
    "ari": "Adjusted Rand index",
    "accuracy_rate": "Accuracy rate (AR)",
    "loss_rate": "Loss rate (NTR)",
    "distractors_alone": "Distractors left alone",
}


def _show_version(asked: bool) -> None:
    if asked:
        from fastclust._ext import instruction_set

        print(f"fastclust {fastclust.__version__} ({instruction_set()})")
        raise Exit


@app.callback()
def overview(
    version: Annotated[
        bool,
        Option("--version", callback=_show_version, help="Show the version and instruction set."),
    ] = False,
) -> None:
    """Sort photos by scene, documents by language or script, and images or vectors by likeness."""


@app.command()
def scenes(
    paths: shared.Inputs = None,
    output: shared.Output = Path("fastclust-scenes"),
    colmap: Annotated[
        bool, Option("--colmap", help="Write each scene's image list and pairs for COLMAP.")
    ] = False,
    embeddings: Annotated[
        Path | None, Option(metavar="FILE", help="Your own vector for each path, to pick pairs.")
    ] = None,
    min_size: Annotated[
        int | None, Option(min=2, metavar="N", help="Hide smaller scenes.  [default: 2]")
    ] = None,
    strictness: Annotated[
        float | None,
        Option(min=0.5, metavar="S", help="Higher asks more evidence for a link.  [default: 1]"),
    ] = None,
    size: Annotated[
        int | None,
        Option(
            min=128,
            max=4096,
            metavar="PIXELS",
            help="Larger is slower, and finds more.  [default: 512]",
        ),
    ] = None,
    sort_into: shared.SortInto = None,
    copy: shared.Copy = False,
    files_from: shared.FilesFrom = None,
    scheduler: shared.Scheduler = None,
    jobs: shared.Jobs = None,
    seed: shared.Seed = 0,
    quiet: shared.Quiet = False,
    as_json: shared.Json = False,
) -> None:
    """Group photos that show the same place or object."""
    launch("scenes", locals())


@app.command()
def documents(
    paths: shared.Inputs = None,
    output: shared.Output = Path("fastclust-documents"),
    k: shared.Count = None,
    by: Annotated[
        Literal["language", "script"] | None,
        Option(help="[default: language for text, script for scans]"),
    ] = None,
    per_page: Annotated[
        bool, Option("--per-page", help="Make each page of a PDF or TIFF a row.")
    ] = False,
    render: Annotated[
        bool, Option("--render", help="Compare PDFs as page images, not by their text.")
    ] = False,
    like: shared.Like = None,
    descriptor: shared.Descriptor = None,
    resolution: shared.Resolution = None,
    neighbors: shared.Neighbors = None,
    bandwidth: shared.Bandwidth = None,
    order: shared.Order = "name",
    sort_into: shared.SortInto = None,
    copy: shared.Copy = False,
    files_from: shared.FilesFrom = None,
    scheduler: shared.Scheduler = None,
    jobs: shared.Jobs = None,
    seed: shared.Seed = 0,
    quiet: shared.Quiet = False,
    as_json: shared.Json = False,
) -> None:
    """Group text files, scans and PDFs by language or script."""
    launch("documents", locals())


@app.command()
def images(
    paths: shared.Inputs = None,
    output: shared.Output = Path("fastclust-images"),
    k: shared.Count = None,
    like: shared.Like = None,
    descriptor: shared.Descriptor = None,
    resolution: shared.Resolution = None,
    neighbors: shared.Neighbors = None,
    bandwidth: shared.Bandwidth = None,
    order: shared.Order = "name",
    sort_into: shared.SortInto = None,
    copy: shared.Copy = False,
    files_from: shared.FilesFrom = None,
    scheduler: shared.Scheduler = None,
    jobs: shared.Jobs = None,
    seed: shared.Seed = 0,
    quiet: shared.Quiet = False,
    as_json: shared.Json = False,
) -> None:
    """Group images by texture and color."""
    launch("images", locals())


@app.command()
def vectors(
    file: Annotated[Path, Argument(metavar="FILE", help="A .npy file, or a CSV or TSV table.")],
    output: shared.Output = Path("fastclust-vectors"),
    k: shared.Count = None,
    metric: Annotated[
        Literal["euclidean", "manhattan", "cosine", "precomputed"],
        Option(help="How rows are compared."),
    ] = "euclidean",
    header: Annotated[
        bool | None, Option(help="Whether the table has a header.", show_default=False)
    ] = None,
    id_column: Annotated[
        str | None, Option(metavar="COLUMN", help="Heading or number of the ids, or 'none'.")
    ] = None,
    decimal: Annotated[Literal[".", ","] | None, Option(help="The decimal mark.")] = None,
    resolution: shared.Resolution = None,
    neighbors: shared.Neighbors = None,
    bandwidth: shared.Bandwidth = None,
    order: Annotated[
        Literal["rows", "name"], Option(help="What --bandwidth counts places in: rows, or ids.")
    ] = "rows",
    jobs: shared.Jobs = None,
    seed: shared.Seed = 0,
    quiet: shared.Quiet = False,
    as_json: shared.Json = False,
) -> None:
    """Group the rows of a table of numbers."""
    launch("vectors", locals())


@app.command()
def score(
    folder: Annotated[Path, Argument(metavar="DIR", help="The output folder of a run.")],
    truth: Annotated[
        Path | None,
        Option(metavar="FILE", help="A path,label table.  [default: each file's folder]"),
    ] = None,
    as_json: shared.Json = False,
) -> None:
    """Measure a result against known labels."""
    from fastclust.pipelines.evaluation import score_folder

    require_present(folder, truth)
    scores, scored, left_out = score_folder(folder, truth)
    if as_json:
        print(json.dumps(scores._asdict() | {"rows": scored, "left_out": left_out}, indent=2))
        return
    for name, value in scores._asdict().items():
        if value is not None:
            print(f"{SCORE_NAMES[name]:24}{value:.3f}")
    say(f"Scored {scored:,} rows" + (f", without {left_out:,} skipped." if left_out else "."))


@app.command()
def demo(
    output: shared.Output = Path("fastclust-demo"),
    jobs: shared.Jobs = None,
    seed: shared.Seed = 0,
    quiet: shared.Quiet = False,
    as_json: shared.Json = False,
) -> None:
    """Draw photos of a few scenes, shuffle them among strays, and sort them."""
    options = dict(locals())
    from fastclust.demo import write_collection

    photos, truth = write_collection(output, seed)
    launch("scenes", options | {"paths": photos})
    if not quiet:
        say(f"To check it against the answers: fastclust score {output} --truth {truth}")
