"""What can be chosen about a network."""

from dataclasses import dataclass
from math import inf
from numbers import Real

from fastclust._checks import choice, integer

PUBLISHED_THRESHOLD = 25.0
GEOMETRIC_THRESHOLD = 2.7


@dataclass(frozen=True)
class Settings:
    """The parameters of `fastclust.OSOM`, which describes each."""

    n_candidates: int = 160
    metric: str = "hamming"
    alpha: float | None = None
    threshold: float | None = None
    geometry: bool = True
    link: bool = True
    learning_rate: float = 1.0
    rate_step: float = 0.3
    final_rate: float = 0.1
    max_endings: int | None = 3000
    merge_age: int | None = None
    batch_size: int = 256

    def __post_init__(self) -> None:
        """Check each value, and make it a plain one that can be saved."""
        choice(self.metric, "metric", ("hamming", "euclidean"))
        for name in ("n_candidates", "batch_size", "max_endings", "merge_age"):
            if (count := getattr(self, name)) is not None or name in ("n_candidates", "batch_size"):
                object.__setattr__(self, name, integer(count, name, 1))
        rates = dict.fromkeys(["learning_rate", "rate_step", "final_rate"], 1)
        for name, most in {"alpha": inf, "threshold": inf, **rates}.items():
            if (value := getattr(self, name)) is None and name not in rates:
                continue
            if not isinstance(value, float | int | Real) or not 0 <= float(value) <= most:
                raise ValueError(f"{name} must be a number from 0 to {most}; got {value!r}")
            object.__setattr__(self, name, float(value))
        for name in ("geometry", "link"):
            if (switch := getattr(self, name)) not in (True, False):
                raise ValueError(f"{name} must be True or False; got {switch!r}")
            object.__setattr__(self, name, bool(switch))

    @property
    def least_evidence(self) -> float:
        """What the evidence of a response must exceed: the paper's β."""
        if self.threshold is not None:
            return self.threshold
        return GEOMETRIC_THRESHOLD if self.geometry else PUBLISHED_THRESHOLD
