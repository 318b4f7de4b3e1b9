"""What ``like=`` takes from an earlier result: its options, and some members of each group.

The members are the result's own records, under their final numbers. A result that was itself made
with ``like=`` also carries those that it was given, since a batch may lack some of the groups.
"""

from typing import Any, NamedTuple, Self

import numpy as np

from fastclust.errors import FastclustError, UsageError
from fastclust.features.descriptor import Arrays
from fastclust.features.text import upgrade_record
from fastclust.io.finding import PathLike
from fastclust.io.migration import USABLE_RECORDS
from fastclust.io.roster import Roster
from fastclust.io.state import State
from fastclust.piles.method import Labels, Method
from fastclust.pipelines.naming import state_in
from fastclust.pipelines.run import Run

MEMBERS_KEPT = 200  # Of each group. More place a file little better, and take longer.

Members = dict[int, list[Arrays]]
"""Some records of each group, by its number."""


class Earlier(NamedTuple):
    """An earlier result: its options, and for each kind of input its descriptor and members."""

    folder: PathLike
    choices: dict[str, Any]
    descriptors: dict[str, str | None]
    """None where the records are from release 0.1.0, and every method still reads them."""
    groups: dict[str, Members]
    notes: list[str]

    @classmethod
    def read(cls, folder: PathLike, run: Run) -> Self:
        """Read the result in `folder`, for a run that has not begun."""
        path = state_in(folder)
        if run.output and run.output.exists() and run.output.samefile(folder):
            raise UsageError(f"this would replace the result in {folder}: choose another -o")
        with State(path, run.job, read_only=True) as state:
            if not (stored := state.setting("groups")):
                raise FastclustError(f"the run in {folder} did not finish: run it again first")
            roster = Roster.read(state)
            own = {kind: _own(state, roster, name) for kind, name in stored["descriptors"].items()}
            if "carried" not in stored:
                return cls(folder, stored["choices"], dict.fromkeys(own), *_migrated(state, own))
            for kind in stored["carried"]:
                own[kind] = own.get(kind, {}) | _carried(state, kind)
        return cls(folder, stored["choices"], stored["descriptors"] | stored["carried"], own, [])

    def choice(self, name: str, given: Any) -> Any:
        """Return the earlier value of an option, which a value `given` now must not contradict."""
        if given is not None and given != self.choices[name]:
            earlier = self.choices[name] or "left at its default"
            raise UsageError(
                f"--like takes --{name} from the earlier result, where it was {earlier}"
            )
        return self.choices[name]

    def members(self, kind: str, method: Method) -> tuple[list[Arrays], Labels] | None:
        """Return the known records of one kind of input and their groups, if there are any."""
        if not (groups := self.groups.get(kind)):
            return None
        if self.descriptors[kind] not in (None, method.descriptor.name):
            raise FastclustError(
                f"the earlier result describes {kind} as {self.descriptors[kind]} and this version "
                f"as {method.descriptor.name}: run its command again first"
            )
        numbers = sorted(groups)
        labels = np.repeat(numbers, [len(groups[number]) for number in numbers])
        return [record for number in numbers for record in groups[number]], labels


def remember(
    state: State, choices: dict[str, Any], descriptors: dict[str, str], earlier: Earlier | None
) -> None:
    """Store a run's options, the descriptor of each kind of input, and any `earlier` members."""
    carried = earlier.descriptors if earlier else {}
    state.execute("DELETE FROM arrays WHERE name LIKE 'groups/%'")
    state.set_setting(
        "groups", {"choices": choices, "descriptors": descriptors, "carried": carried}
    )
    for kind, groups in earlier.groups.items() if earlier else ():
        for number, records in groups.items():
            named = (
                (f"{at}/{name}", each[name]) for at, each in enumerate(records) for name in each
            )
            state.set_arrays(f"groups/{kind}/{number}", dict(named))


def _own(state: State, roster: Roster, descriptor: str) -> Members:
    """Return the first members of each group in order of content hash, which is as if by lot."""
    records = [record for (record,) in state.scan(USABLE_RECORDS, [f"{descriptor}@"])]
    members: dict[int, list[int]] = {}
    for record, number in zip(
        records, roster.numbers_of_records(state, records).tolist(), strict=True
    ):
        members.setdefault(number, []).append(record)
    members.pop(-1, None)
    return {number: state.records(each[:MEMBERS_KEPT]) for number, each in members.items()}


def _carried(state: State, kind: str) -> Members:
    groups = {}
    for (name,) in state.execute("SELECT name FROM arrays WHERE name LIKE ?", [f"groups/{kind}/%"]):
        records: dict[str, Arrays] = {}
        for key, array in (state.arrays(name) or {}).items():
            at, _, part = key.partition("/")
            records.setdefault(at, {})[part] = array
        groups[int(name.rpartition("/")[2])] = list(records.values())
    return groups


def _migrated(state: State, own: dict[str, Members]) -> tuple[dict[str, Members], list[str]]:
    """Bring the members of a result of release 0.1.0 up to date, and name any group without one.

    One that was made with ``like=`` has no record of the groups that its own batch lacked.
    """
    if texts := own.get("texts"):
        own["texts"] = {number: list(map(upgrade_record, texts[number])) for number in texts}
    numbers = {number for kind in own for number in _released_numbers(state, kind)}
    if not (lacking := ", ".join(map(str, sorted(numbers.difference(*own.values()))))):
        return own, []
    return own, [
        f"The earlier result holds no file of these groups, so none can join them: {lacking}. "
        "Give --like the folder of the run that found them."
    ]


def _released_numbers(state: State, kind: str) -> list[int]:
    model = state.arrays(f"groups/{kind}")
    return model["numbers"].tolist() if model else []
