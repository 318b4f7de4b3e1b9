"""Store a result's groups in its state, and read them back for a later batch."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from fastclust.errors import FastclustError, UsageError
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.reference import Reference
from fastclust.io.finding import PathLike
from fastclust.io.state import STATE_NAME, State
from fastclust.pipelines.run import Run


class Groups(NamedTuple):
    """The groups of one kind of input, and the number that each has in the result."""

    reference: Reference
    numbers: NDArray[np.intp]


class Earlier(NamedTuple):
    """An earlier result: its options, and for each kind of input its descriptor and arrays."""

    choices: dict[str, Any]
    descriptors: dict[str, str]
    arrays: dict[str, Arrays]

    @classmethod
    def read(cls, folder: PathLike, run: Run) -> Self:
        """Read the result in `folder`, for a run that has not begun."""
        path = Path(folder, STATE_NAME)
        if not path.is_file():
            raise UsageError(f"{folder} holds no result of fastclust")
        if run.output and run.output.exists() and run.output.samefile(folder):
            raise UsageError(f"this would replace the result in {folder}: choose another -o")
        with State(path, run.job, read_only=True) as state:
            if not (stored := state.setting("groups")):
                raise FastclustError(f"the run in {folder} did not finish: run it again first")
            arrays = {kind: state.arrays(f"groups/{kind}") or {} for kind in stored["descriptors"]}
        return cls(stored["choices"], stored["descriptors"], arrays)

    def choice(self, name: str, given: Any) -> Any:
        """Return the earlier value of an option, which a value `given` now must not contradict."""
        if given is not None and given != self.choices[name]:
            earlier = self.choices[name] or "left at its default"
            raise UsageError(
                f"--like takes --{name} from the earlier result, where it was {earlier}"
            )
        return self.choices[name]

    def groups(self, kind: str, descriptor: Descriptor[Any]) -> Groups | None:
        """Return the groups of one kind of input, if there were any."""
        if kind not in self.arrays:
            return None
        if self.descriptors[kind] != descriptor.name:
            raise FastclustError(
                f"the earlier result describes {kind} as {self.descriptors[kind]} and this version "
                f"as {descriptor.name}: run its command again first"
            )
        arrays = self.arrays[kind]
        return Groups(Reference.from_arrays(descriptor, arrays), arrays["numbers"])

    def copy_to(self, state: State) -> None:
        """Make `state` hold these groups."""
        with state.transaction():
            state.execute("DELETE FROM arrays WHERE name LIKE 'groups/%'")
            state.set_setting("groups", {"choices": self.choices, "descriptors": self.descriptors})
            for kind, arrays in self.arrays.items():
                state.set_arrays(f"groups/{kind}", arrays)


def remember(state: State, choices: dict[str, Any], found: Mapping[str, Groups]) -> None:
    """Store the groups of each kind of input, with the options that shaped them."""
    names = {kind: found[kind].reference.space.descriptor.name for kind in found}
    arrays = {
        kind: reference.to_arrays() | {"numbers": numbers}
        for kind, (reference, numbers) in found.items()
    }
    Earlier(choices, names, arrays).copy_to(state)
