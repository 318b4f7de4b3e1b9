"""A network of neurons in the state file, with its endings left on disk."""

import json
from dataclasses import asdict
from functools import lru_cache, partial

import numpy as np

from fastclust.features.descriptor import Arrays
from fastclust.io.state import State, pack, unpack
from fastclust.osom.learning import Neuron
from fastclust.osom.network import Network
from fastclust.osom.response import Response
from fastclust.osom.settings import Settings
from fastclust.osom.store import Store, View

CACHED_VIEWS = 3000  # About 150 MB at the default size.
NEURONS_PER_READ = 2048

# A photo's number is the id of its record.
TABLES = {
    "neurons": """born INTEGER PRIMARY KEY, name INTEGER NOT NULL UNIQUE, photos TEXT NOT NULL,
        sources TEXT NOT NULL, handicap REAL NOT NULL, weight BLOB NOT NULL""",
    "endings": "photo INTEGER PRIMARY KEY, packed BLOB NOT NULL",
    "links": """photo INTEGER NOT NULL, source INTEGER NOT NULL, evidence REAL NOT NULL,
        matches INTEGER NOT NULL, points BLOB NOT NULL, PRIMARY KEY (photo, source)""",
    "scenes": "photo INTEGER PRIMARY KEY, scene INTEGER NOT NULL",
}


def view_arrays(view: View) -> Arrays:
    """Return a view as the arrays of a record."""
    return {name: array for name, array in view._asdict().items() if array is not None}


class SavedNetwork(Store):
    """The store of the network in `state`, which also saves and loads the rest of it."""

    def __init__(self, state: State) -> None:
        super().__init__()
        self._state = state
        self._read = lru_cache(CACHED_VIEWS)(partial(_read_view, state))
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
            for born, name, photos, sources, handicap, weight in rows:
                network.neurons[name] = neuron = Neuron(
                    born, json.loads(photos), json.loads(sources)
                )
                network.homes |= dict.fromkeys(neuron.photos, name)
                network.competition.add(name, np.frombuffer(weight, saved["dtype"]), handicap)
        for photo, source, evidence, matches, points in self._state.execute("SELECT * FROM links"):
            shown = np.frombuffer(points, np.float16).reshape(-1, 4)
            network.links[photo, source] = Response(evidence, matches, shown)
        return network

    def save(self, network: Network) -> None:
        """Write what has changed since the last call, all or nothing."""
        state, competition, learned = self._state, network.competition, network.store.learned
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
                "INSERT INTO neurons VALUES (?, ?, ?, ?, ?, ?)",
                (
                    (
                        *(neuron.born, name, json.dumps(neuron.photos), json.dumps(neuron.sources)),
                        *(competition.handicap(name), competition.weight(name).tobytes()),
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
                ((photo, pack(view_arrays(view))) for photo, view in learned.items() if view),
            )
            dtype = competition.weights.dtype.str
            summary = {"settings": asdict(network.settings), "entered": network.entered}
            state.set_setting("network", summary | {"dtype": dtype})
        self._saved -= learned.keys()
        self._saved |= {photo for photo, view in learned.items() if view}
        self.learned.clear()
        network.touched.clear()
        network.touched_links.clear()

    def numbers(self) -> tuple[dict[int, int], int]:
        """Return the number of each photo's scene, and the first that has never been used."""
        numbers = dict(self._state.execute("SELECT photo, scene FROM scenes"))
        return numbers, self._state.setting("unused scene") or 0

    def set_numbers(self, numbers: dict[int, int], unused: int) -> None:
        """Replace what `numbers` returns."""
        with self._state.transaction():
            self._state.execute("DELETE FROM scenes")
            self._state.execute_many("INSERT INTO scenes VALUES (?, ?)", numbers.items())
            self._state.set_setting("unused scene", unused)


def _read_view(state: State, photo: int) -> View:
    return View(**state.record(photo))
