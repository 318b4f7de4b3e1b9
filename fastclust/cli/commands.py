"""The commands and their arguments. Jobs are imported only when they run, so help is quick."""

import json
from inspect import Signature, signature
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Exit, Option, Typer

import fastclust
from fastclust.cli import options as shared
from fastclust.cli.documents import Documents
from fastclust.cli.find import find
from fastclust.cli.images import Images
from fastclust.cli.launching import launch, require_present
from fastclust.cli.messages import say
from fastclust.cli.scenes import Scenes
from fastclust.cli.vectors import Vectors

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


def add_job(*groups: type) -> None:
    """Add the command that has the options of `groups`, and the name and help of the first."""
    job = groups[0].__name__.lower()
    options = [each for group in groups for each in signature(group).parameters.values()]

    def command(**values: Any) -> None:
        launch(job, values)

    command.__signature__ = Signature(options)  # type: ignore[attr-defined]
    command.__annotations__ = {option.name: option.annotation for option in options}
    app.command(job, help=groups[0].__doc__)(command)


add_job(Scenes, shared.Files, shared.Common)
add_job(Documents, shared.Described, shared.GroupOptions, shared.Files, shared.Common)
add_job(Images, shared.Described, shared.GroupOptions, shared.Files, shared.Common)
add_job(Vectors, shared.GroupOptions, shared.Common)
app.command()(find)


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
    from fastclust.pipelines.evaluation import evaluate

    require_present(folder, truth)
    found = evaluate(folder, truth)
    scores = found.scores._asdict()
    if as_json:
        counts = {"rows": found.rows, "left_out": found.left_out, "absent": len(found.absent)}
        print(json.dumps(scores | counts, indent=2))
        return
    for name, value in scores.items():
        if value is not None:
            print(f"{SCORE_NAMES[name]:24}{value:.3f}")
    say(found.coverage())


@app.command()
def demo(
    output: shared.Output = Path("fastclust-demo"),
    jobs: shared.Jobs = None,
    seed: shared.Seed = 0,
    quiet: shared.Quiet = False,
    as_json: shared.Json = False,
) -> None:
    """Draw photos of a few scenes, shuffle them among strays, and sort them."""
    from fastclust.demo import write_collection

    photos, truth = write_collection(output, seed)
    common = shared.Common(jobs=jobs, seed=seed, quiet=quiet, as_json=as_json)
    launch("scenes", {"paths": photos, "output": output, **vars(common)})
    if not quiet:
        say(f"To check it against the answers: fastclust score {output} --truth {truth}")
