"""The options of ``fastclust images`` alone."""

from dataclasses import dataclass
from pathlib import Path

from fastclust.cli.options import Output


@dataclass
class Images:
    """Group images by texture and color."""

    output: Output = Path("fastclust-images")
