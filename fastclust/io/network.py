"""A network of neurons in the state file, with its endings left on disk."""

import json
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path

import numpy as np

from fastclust.errors import FastclustError
from fastclust.features.descriptor import Arrays
from fastclust.io.state import STATE_NAME, Record, State, pack, unpack
from fastclust.osom.geometry import FULL_SIDE
from fastclust.osom.learning import Neuron
from fastclust.osom.network import Network
from fastclust.osom.response import Response
from fastclust.osom.scenes import SceneNumbers
from fastclust.osom.settings import Settings
from fastclust.osom.store import Store, View

CACHED_VIEWS = 3000  # About 150 MB, of photos at FULL_SIDE. Larger ones have more keypoints.
NEURONS_PER_READ = 2048
GIVEN = "given"  # The recipe of records that came as arrays, not from files.

# A photo's number is the id of its record.
TABLES = {
    "neurons": """born INTEGER PRIMARY KEY, name INTEGER NOT NULL UNIQUE, photos TEXT NOT NULL,
        sources TEXT NOT NULL, weight BLOB NOT NULL""",
    "endings": "photo INTEGER PRIMARY KEY, packed BLOB NOT NULL",
    "links": """photo INTEGER NOT NULL, source INTEGER NOT NULL, evidence REAL NOT NULL,
        matches INTEGER NOT NULL, points BLOB NOT NULL, PRIMARY KEY (photo, source)""",
    "scenes": "photo INTEGER PRIMARY KEY, scene INTEGER NOT NULL",
}


class SavedNetwork(Store):
    """The store of the network in `state`, which also saves and loads the rest of it."""

    def __init__(self, state: State, side: int = FULL_SIDE) -> None:
        super().__init__()
        self._state = state
        cached = CACHED_VIEWS * FULL_SIDE // max(side, FULL_SIDE)
        self._read = lru_cache(cached)(partial(_read_view, state))
        with state.transaction():
            for table, columns in TABLES.items():
                state.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        self._saved = {photo for (photo,) in state.execute("SELECT photo FROM endings")}

    def view(self, photo: int) -> View:
        """Return the features that a photo came with."""
        return self._read(photo)

    def endings(self, photo: int) -> View:
        """Return the endings whose source is `photo`."""
        if photo in self._saved and photo not in self.learned:
            found = self._state.execute("SELECT packed FROM endings WHERE photo = ?", [photo])
            return View(**unpack(found[0][0]))
        return self.learned.get(photo) or self._read(photo)

    def settings(self) -> Settings | None:
        """Return the settings of the saved network, if there is one."""
        saved = self._state.setting("network")
        return saved and Settings(**saved["settings"])

    def start(self, settings: Settings) -> Network:
        """Replace the saved network with an empty one. Scenes keep their numbers."""
        network = Network(settings, self)
        with self._state.transaction():
            for table in ("neurons", "endings", "links"):
                self._state.execute(f"DELETE FROM {table}")
            self.save(network)
        self._saved.clear()
        return network

    def load(self) -> Network:
        """Return the network exactly as it was saved."""
        saved = self._state.setting("network")
        network = Network(Settings(**saved["settings"]), self)
        network.entered, born = saved["entered"], -1
        query = f"SELECT * FROM neurons WHERE born > ? ORDER BY born LIMIT {NEURONS_PER_READ}"
        while rows := self._state.execute(query, [born]):
            for born, name, photos, sources, weight in rows:
                network.neurons[name] = neuron = Neuron(
                    born, json.loads(photos), json.loads(sources)
                )
                network.homes |= dict.fromkeys(neuron.photos, name)
                network.competition.add(name, np.frombuffer(weight, saved["dtype"]))
        for photo, source, evidence, matches, points in self._state.execute("SELECT * FROM links"):
            shown = np.frombuffer(points, np.float16).reshape(-1, 4)
            network.links[photo, source] = Response(evidence, matches, shown)
        return network

    def save(self, network: Network) -> None:
        """Write what has changed since the last call, all or nothing."""
        state, competition, learned = self._state, network.competition, self.learned
        neurons = [
            (name, network.neurons[name]) for name in network.touched & network.neurons.keys()
        ]
        links = [
            (pair, network.links[pair]) for pair in network.touched_links & network.links.keys()
        ]
        with state.transaction():
            state.execute_many("DELETE FROM neurons WHERE name = ?", zip(network.touched))
            state.execute_many(
                "DELETE FROM links WHERE (photo, source) = (?, ?)", network.touched_links
            )
            state.execute_many("DELETE FROM endings WHERE photo = ?", zip(learned))
            state.execute_many(
                "INSERT INTO neurons VALUES (?, ?, ?, ?, ?)",
                (
                    (
                        *(neuron.born, name, json.dumps(neuron.photos), json.dumps(neuron.sources)),
                        competition.weight(name).tobytes(),
                    )
                    for name, neuron in neurons
                ),
            )
            state.execute_many(
                "INSERT INTO links VALUES (?, ?, ?, ?, ?)",
                (
                    (*pair, link.evidence, link.matches, link.points.tobytes())
                    for pair, link in links
                ),
            )
            state.execute_many(
                "INSERT INTO endings VALUES (?, ?)",
                ((photo, pack(_arrays(view))) for photo, view in learned.items() if view),
            )
            dtype = competition.weights.dtype.str
            summary = {"settings": asdict(network.settings), "entered": network.entered}
            state.set_setting("network", summary | {"dtype": dtype})
        self._saved -= learned.keys()
        self._saved |= {photo for photo, view in learned.items() if view}
        self.learned.clear()
        network.touched.clear()
        network.touched_links.clear()

    def numbers(self) -> SceneNumbers:
        """Return the numbers that the scenes had in the last result."""
        of_photo = dict(self._state.execute("SELECT photo, scene FROM scenes"))
        return SceneNumbers(of_photo, self._state.setting("unused scene") or 0)

    def set_numbers(self, numbers: SceneNumbers) -> None:
        """Replace what `numbers` returns."""
        with self._state.transaction():
            self._state.execute("DELETE FROM scenes")
            self._state.execute_many("INSERT INTO scenes VALUES (?, ?)", numbers.of_photo.items())
            self._state.set_setting("unused scene", numbers.unused)


def save_network(
    network: Network, numbers: SceneNumbers, vocabulary: Arrays | None, path: Path
) -> None:
    """Write a network that is in memory to a state file of its own, whole or not at all."""
    file = _state_file(path)
    with State(file, "scenes") as state, state.transaction():
        if state.execute("SELECT 1 FROM records WHERE recipe != ? LIMIT 1", [GIVEN]):
            raise FastclustError(f"{file} is the state of an output folder; save to another file")
        state.keep_only(set())
        views = network.store.views
        ids = {p: state.add(GIVEN, b"", p, Record(pack(_arrays(views[p])))) for p in sorted(views)}
        state.set_arrays("vocabulary", vocabulary or {})
        saved = SavedNetwork(state)
        saved.start(network.settings)
        saved.save(network.renumbered(ids, saved))
        saved.set_numbers(numbers._replace(of_photo=_rekeyed(numbers.of_photo, ids)))


def load_network(path: Path) -> tuple[Network, SceneNumbers, Arrays | None]:
    """Read the network of a state file into memory, numbering its photos from 0."""
    file = _state_file(path)
    if not file.is_file():
        raise FastclustError(f"there is no saved network at {file}")
    with State(file, "scenes") as state:
        saved, store = SavedNetwork(state), Store()
        if not saved.settings() or not (network := saved.load()).homes:
            raise FastclustError(f"{file} holds no network")
        network.keep_only(set(network.homes))  # A killed run may have left links to others.
        places = {photo: place for place, photo in enumerate(sorted(network.homes))}
        store.views = {place: saved.view(photo) for photo, place in places.items()}
        numbers = saved.numbers()
        return (
            network.renumbered(places, store),
            numbers._replace(of_photo=_rekeyed(numbers.of_photo, places)),
            state.arrays("vocabulary") or None,
        )


def _state_file(path: Path) -> Path:
    return path / STATE_NAME if path.is_dir() else path


def _rekeyed(values: dict[int, int], keys: dict[int, int]) -> dict[int, int]:
    return {keys[key]: value for key, value in values.items() if key in keys}


def _arrays(view: View) -> Arrays:
    return {name: array for name, array in view._asdict().items() if array is not None}


def _read_view(state: State, photo: int) -> View:
    return View(**state.record(photo))
