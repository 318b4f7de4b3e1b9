"""A network of neurons in the state file, with its endings left on disk."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from fastclust.errors import FastclustError
from fastclust.features.descriptor import Arrays
from fastclust.io.roster import Roster
from fastclust.io.state import STATE_NAME, Record, State, pack, unpack
from fastclust.osom.competition import Competition
from fastclust.osom.geometry import FULL_SIDE
from fastclust.osom.index import Index
from fastclust.osom.learning import Neuron
from fastclust.osom.network import Network, Pair
from fastclust.osom.response import Overlap
from fastclust.osom.settings import Settings
from fastclust.osom.store import Store, View
from fastclust.piles.numbering import Labels

CACHED_VIEWS = 3000  # About 150 MB, of photos at FULL_SIDE. Larger ones have more keypoints.
NEURONS_PER_READ = 512
GIVEN = "given"  # The recipe of records that came as arrays, not from files.

PAIRS = """photo INTEGER NOT NULL, source INTEGER NOT NULL, evidence REAL NOT NULL,
    matches INTEGER NOT NULL, points BLOB NOT NULL, PRIMARY KEY (photo, source)"""
# A photo's number is the id of its record. A state of release 0.1.0 lacks the last two tables.
TABLES = {
    "neurons": """born INTEGER PRIMARY KEY, name INTEGER NOT NULL UNIQUE, photos TEXT NOT NULL,
        sources TEXT NOT NULL, weight BLOB NOT NULL""",
    "endings": "photo INTEGER PRIMARY KEY, packed BLOB NOT NULL",
    "links": PAIRS,
    "borderline": PAIRS,
    "masked": """photo INTEGER PRIMARY KEY REFERENCES records ON DELETE CASCADE,
        mask BLOB NOT NULL, packed BLOB NOT NULL""",
}


def create_tables(state: State) -> None:
    """Make room for a network in a state that is open for writing."""
    with state.transaction():
        for table, columns in TABLES.items():
            state.execute(f"CREATE TABLE IF NOT EXISTS {table} ({columns})")
        state.execute("DROP TABLE IF EXISTS scenes")  # Its numbers are in the roster.


class SavedNetwork(Store):
    """The store of the network in `state`, which also saves and loads the rest of it.

    Attributes
    ----------
    masks
        The digest of the mask that each masked photo's view was made with.
    """

    def __init__(self, state: State, side: int = FULL_SIDE) -> None:
        super().__init__()
        self._state = state
        self._tables = {name for (name,) in state.scan("SELECT name FROM sqlite_master")}
        self._saved = {photo for (photo,) in self._select("photo", "endings")}
        self._index: Index | None = None  # As it is saved.
        self.masks: dict[int, bytes] = dict(self._select("photo, mask", "masked"))
        cached = CACHED_VIEWS * FULL_SIDE // max(side, FULL_SIDE)
        self._read = lru_cache(cached)(partial(_read_view, state, self.masks))

    def view(self, photo: int) -> View:
        """Return the features that a photo came with, outside any mask."""
        return self._read(photo)

    def endings(self, photo: int) -> View:
        """Return the endings whose source is `photo`."""
        if photo in self._saved and photo not in self.learned:
            found = self._state.execute("SELECT packed FROM endings WHERE photo = ?", [photo])
            return View(**unpack(found[0][0]))
        return self.learned.get(photo) or self._read(photo)

    def set_masked(self, photo: int, mask: bytes | None, packed: bytes = b"") -> None:
        """Replace a photo's view by one made with the `mask` of that digest, or by its record."""
        if mask is None:
            self._state.execute("DELETE FROM masked WHERE photo = ?", [photo])
            del self.masks[photo]
        else:
            self._state.execute("REPLACE INTO masked VALUES (?, ?, ?)", [photo, mask, packed])
            self.masks[photo] = mask
        self._read.cache_clear()

    def settings(self) -> Settings | None:
        """Return the settings of the saved network, if there is one."""
        saved = self._state.setting("network")
        return saved and Settings(**saved["settings"])

    def start(self, settings: Settings) -> Network:
        """Replace the saved network with an empty one."""
        network = Network(settings, self)
        with self._state.transaction():
            for table in ("neurons", "endings", "links", "borderline"):
                self._state.execute(f"DELETE FROM {table}")
            self.save(network)
        self._saved.clear()
        return network

    def competition(self, photos: int = 0) -> Competition:
        """Return the weights alone, without an index, and with room for so many `photos`."""
        competition, dtype, born = Competition(), self._state.setting("network")["dtype"], -1
        competition.reserve(max(self._state.execute("SELECT count(*) FROM neurons")[0][0], photos))
        query = "SELECT born, name, weight FROM neurons WHERE born > ? ORDER BY born LIMIT ?"
        while rows := self._state.execute(query, [born, NEURONS_PER_READ]):
            births, names, weights = zip(*rows, strict=True)
            competition.add(names, np.frombuffer(b"".join(weights), dtype).reshape(len(rows), -1))
            born = births[-1]
        return competition

    def photos_of(self, names: Sequence[int]) -> list[list[int]]:
        """Return the photos that each of some neurons stands for."""
        query = f"SELECT name, photos FROM neurons WHERE name IN ({','.join('?' * len(names))})"
        photos = dict(self._state.execute(query, names))
        return [json.loads(photos[name]) for name in names]

    def load(self, photos: int = 0) -> Network:
        """Return the network exactly as it was saved, with room for so many `photos`."""
        state, saved = self._state, self._state.setting("network")
        network = Network(Settings(**saved["settings"]), self)
        network.entered, network.competition = saved["entered"], self.competition(photos)
        if fitted := saved.get("indexed"):
            arrays = state.arrays("index") or {}
            self._index = Index(arrays["mean"], arrays["axes"], fitted)
            network.competition.use(self._index)
        query = "SELECT born, name, photos, sources FROM neurons ORDER BY born"
        for born, name, photos, sources in state.scan(query):
            network.neurons[name] = neuron = Neuron(born, json.loads(photos), json.loads(sources))
            network.homes |= dict.fromkeys(neuron.photos, name)
        for table, pairs in _pairs(network).items():
            for photo, source, evidence, matches, points in self._select("*", table):
                shown = np.frombuffer(points, np.float16).reshape(-1, 4)
                pairs[photo, source] = Overlap(evidence, matches, shown)
        return network

    def save(self, network: Network) -> None:
        """Write what has changed since the last call, all or nothing."""
        state, learned, index = self._state, self.learned, network.competition.index
        with state.transaction():
            self._save_neurons(network)
            for table, pairs in _pairs(network).items():
                _save_pairs(state, table, pairs, network.touched_links)
            state.execute_many("DELETE FROM endings WHERE photo = ?", zip(learned))
            state.execute_many(
                "INSERT INTO endings VALUES (?, ?)",
                ((photo, pack(_arrays(view))) for photo, view in learned.items() if view),
            )
            if not index or index is not self._index:
                state.set_arrays("index", {"mean": index.mean, "axes": index.axes} if index else {})
            summary = {
                "settings": asdict(network.settings),
                "entered": network.entered,
                "dtype": network.competition.weights.dtype.str,
                "indexed": index and index.fitted,
            }
            state.set_setting("network", summary)
        self._index = index
        self._saved -= learned.keys()
        self._saved |= {photo for photo, view in learned.items() if view}
        self.learned.clear()
        network.touched.clear()
        network.touched_links.clear()

    def _save_neurons(self, network: Network) -> None:
        def cells(name: int) -> tuple[int, int, str, str, bytes]:
            neuron, weight = network.neurons[name], network.competition.weight(name)
            return neuron.born, name, str(neuron.photos), str(neuron.sources), weight.tobytes()

        living = (name for name in network.touched if name in network.neurons)
        self._state.execute_many("DELETE FROM neurons WHERE name = ?", zip(network.touched))
        self._state.execute_many(
            "INSERT INTO neurons VALUES (?, ?, ?, ?, ?)", sorted(map(cells, living))
        )

    def _select(self, columns: str, table: str) -> Iterable[Any]:
        return self._state.scan(f"SELECT {columns} FROM {table}") if table in self._tables else ()


def save_network(
    network: Network, labels: Labels, unused: int, vocabulary: Arrays | None, path: Path
) -> None:
    """Write a network that is in memory to a state file of its own, whole or not at all.

    `labels` has the scene of each photo, and `unused` is the first number that no scene has had.
    """
    file = state_file(path)
    with State(file, "scenes") as state, state.transaction():
        if state.execute("SELECT 1 FROM records WHERE recipe != ? LIMIT 1", [GIVEN]):
            raise FastclustError(f"{file} is the state of an output folder; save to another file")
        state.keep_only(set())
        views = network.store.views
        ids = {p: state.add(GIVEN, b"", p, Record(pack(_arrays(views[p])))) for p in sorted(views)}
        state.set_arrays("vocabulary", vocabulary or {})
        create_tables(state)
        saved = SavedNetwork(state)
        saved.start(network.settings)
        saved.save(network.renumbered(ids, saved))
        numbers = dict(zip(ids.values(), labels.tolist(), strict=True))
        Roster.of_records(state, numbers, unused).write(state)


def load_network(path: Path) -> tuple[Network, Labels, int, Arrays | None]:
    """Read into memory what `save_network` takes, numbering the photos from 0."""
    file = state_file(path)
    if not file.is_file():
        raise FastclustError(f"there is no saved network at {file}")
    with State(file, "scenes", read_only=True) as state:
        saved, store = SavedNetwork(state), Store()
        if not saved.settings() or not (network := saved.load()).homes:
            raise FastclustError(f"{file} holds no network")
        network.keep_only(set(network.homes))  # A killed run may have left links to others.
        places = {photo: place for place, photo in enumerate(sorted(network.homes))}
        store.views = {place: saved.view(photo) for photo, place in places.items()}
        roster = Roster.read(state)
        labels, vocabulary = (
            roster.numbers_of_records(state, list(places)),
            state.arrays("vocabulary"),
        )
        return network.renumbered(places, store), labels, roster.unused, vocabulary or None


def state_file(path: Path) -> Path:
    """Return the state of an output folder, or `path` itself if it is no folder."""
    return path / STATE_NAME if path.is_dir() else path


def _pairs(network: Network) -> dict[str, dict[Pair, Overlap]]:
    return {"links": network.links, "borderline": network.borderline}


def _save_pairs(
    state: State, table: str, pairs: Mapping[Pair, Overlap], touched: set[Pair]
) -> None:
    state.execute_many(f"DELETE FROM {table} WHERE (photo, source) = (?, ?)", touched)
    kept = ((pair, pairs[pair]) for pair in touched if pair in pairs)
    state.execute_many(
        f"INSERT INTO {table} VALUES (?, ?, ?, ?, ?)",
        ((*pair, each.evidence, each.matches, each.points.tobytes()) for pair, each in kept),
    )


def _arrays(view: View) -> Arrays:
    return {name: array for name, array in view._asdict().items() if array is not None}


def _read_view(state: State, masks: Mapping[int, bytes], photo: int) -> View:
    if photo in masks:
        found = state.execute("SELECT packed FROM masked WHERE photo = ?", [photo])
        return View(**unpack(found[0][0]))
    return View(**state.record(photo))
