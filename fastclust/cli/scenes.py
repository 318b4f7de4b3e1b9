"""The options of ``fastclust scenes`` alone."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from typer import Option

from fastclust.cli.options import Output


@dataclass
class Scenes:
    """Group photos that show the same place or object."""

    output: Output = Path("fastclust-scenes")
    colmap: Annotated[
        bool, Option("--colmap", help="Write each scene's image list and pairs for COLMAP.")
    ] = False
    embeddings: Annotated[
        Path | None, Option(metavar="FILE", help="Your own vector for each path, to pick pairs.")
    ] = None
    masks: Annotated[
        Path | None, Option(metavar="DIR", help="Masks as for COLMAP: black is not matched.")
    ] = None
    min_size: Annotated[
        int | None, Option(min=2, metavar="N", help="Hide smaller scenes.  [default: 2]")
    ] = None
    strictness: Annotated[
        float | None,
        Option(min=0.5, metavar="S", help="Higher asks more evidence for a link.  [default: 1]"),
    ] = None
    size: Annotated[
        int | None,
        Option(
            min=128,
            max=4096,
            metavar="PIXELS",
            help="Larger is slower, and finds more.  [default: 512]",
        ),
    ] = None
