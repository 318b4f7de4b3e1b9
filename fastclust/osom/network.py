"""The network: photos enter, neurons respond, and one of them learns or is born."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from fastclust.osom import learning
from fastclust.osom.candidates import MAX_RESPONDERS, Responders, only_verified, respond
from fastclust.osom.competition import Competition
from fastclust.osom.learning import Neuron
from fastclust.osom.response import Overlap, counted_response, geometric_response
from fastclust.osom.settings import Settings
from fastclust.osom.store import Store, View
from fastclust.threads import map_threads

Pair: TypeAlias = tuple[int, int]

# The share of a photo's descriptors that a neuron must match in order to learn it. Less will do
# where several match as much, as in a noisy video: one more viewpoint would add nothing there.
# Lower shares make fewer neurons, each of which stands less well for its photos.
STRONG, REPEATED = 1 / 2, 1 / 3
REPEATS = 3


class Network:
    """Neurons, and the links between photos that responded to one another.

    Photos go by numbers of the caller's choice, under which `store` holds their views. No result
    depends on those numbers, or on the number of threads.

    Attributes
    ----------
    neurons
        By their first photo, in order of birth.
    homes
        The neuron of each photo.
    links
        The verified overlap of a pair of photos: the one that entered, and the source that
        responded.
    borderline
        The same for pairs with a little too little evidence, until they are given to `decide`.
    entered
        How many photos have ever entered.
    touched, touched_links
        The photos, and so the neurons, and the pairs that have changed. Whoever saves the
        network empties these.
    """

    def __init__(self, settings: Settings, store: Store) -> None:
        self.settings, self.store = settings, store
        self.competition = Competition()
        self.neurons: dict[int, Neuron] = {}
        self.homes: dict[int, int] = {}
        self.links: dict[Pair, Overlap] = {}
        self.borderline: dict[Pair, Overlap] = {}
        self.entered = 0
        self.touched: set[int] = set()
        self.touched_links: set[Pair] = set()

    def enter(self, photos: Sequence[int], rows: NDArray[Any], n_jobs: int | None) -> None:
        """Learn one batch of photos, whose global descriptors are `rows`.

        All are checked in parallel, against the network as it stands and the batch's earlier
        photos. The outcomes are then applied in order.
        """
        winners = self._winners(rows, n_jobs, photos)
        answers = map_threads(
            lambda i: self._responders(self.store.view(photos[i]), winners[i]),
            range(len(photos)),
            n_jobs,
        )
        start = self.entered
        for photo, row, responders in zip(photos, rows, answers, strict=True):
            if (learner := self._learner(photo, self._link(photo, responders))) is None:
                self._give_birth(photo, row)
            else:
                self._learn(learner, photo, row)
            self.entered += 1
        if (age := self.settings.merge_age) is not None:
            self._merge(
                [n for n, x in self.neurons.items() if start <= x.born + age < self.entered]
            )

    def recognize(
        self, views: Sequence[View], rows: NDArray[Any], n_jobs: int | None
    ) -> list[Responders]:
        """Return the verified responders to photos, which the network does not learn."""
        winners = self._winners(rows, n_jobs)
        return map_threads(
            lambda i: only_verified(self._responders(views[i], winners[i]), self.settings),
            range(len(views)),
            n_jobs,
        )

    def decide(self, verdicts: Mapping[Pair, Overlap | None]) -> None:
        """Replace what is known of some pairs with what a further look found."""
        for pair, overlap in verdicts.items():
            self.links.pop(pair, None)
            self.borderline.pop(pair, None)
            self.touched_links.add(pair)
            if overlap:
                self._link(pair[0], {pair[1]: overlap})

    def keep_only(self, photos: set[int]) -> None:
        """Forget every other photo and its links, and dissolve its neuron."""
        self.dissolve({name for photo, name in self.homes.items() if photo not in photos})
        pairs = [*self.links, *self.borderline]
        self.decide(dict.fromkeys(pair for pair in pairs if not photos.issuperset(pair)))

    def dissolve(self, names: set[int]) -> None:
        """Remove neurons. Their photos keep their links but leave `homes`, to enter again."""
        for name in names:
            for photo in self.neurons.pop(name).photos:
                del self.homes[photo]
                self.store.set_endings(photo, None)
                self.touched.add(photo)
        self.competition.remove(names)

    def renumbered(self, numbers: Mapping[int, int], store: Store) -> "Network":
        """Return a copy whose photos go by other `numbers`, under which `store` has their views."""
        copy, old = Network(self.settings, store), self.competition
        copy.competition.add([numbers[name] for name in old.names], old.weights)
        copy.competition.use(old.index)
        for name, neuron in self.neurons.items():
            photos, sources = ([numbers[p] for p in ps] for ps in (neuron.photos, neuron.sources))
            copy.neurons[numbers[name]] = Neuron(neuron.born, photos, sources)
            for source in neuron.sources:
                if (endings := self.store.endings(source)) is not self.store.view(source):
                    store.set_endings(numbers[source], endings)
        copy.homes = {numbers[photo]: numbers[name] for photo, name in self.homes.items()}
        copy.links = {(numbers[a], numbers[b]): link for (a, b), link in self.links.items()}
        copy.entered = self.entered
        copy.touched, copy.touched_links = set(copy.homes), set(copy.links)
        return copy

    def _winners(
        self, rows: NDArray[Any], n_jobs: int | None, batch: Sequence[int] = (), spare: int = 0
    ) -> list[list[int]]:
        count, center = self.settings.n_candidates + spare, self.settings.geometry
        return self.competition.winners(rows, count, center=center, batch=batch, n_jobs=n_jobs)

    def _responders(self, view: View, winners: list[int]) -> Responders:
        # A photo of the same batch is no neuron yet, and stands for itself.
        groups = [
            self.neurons[name].sources if name in self.neurons else [name] for name in winners
        ]
        if self.settings.geometry:
            sources = [source for group in groups for source in group]
            most = MAX_RESPONDERS if self.settings.link else 1
            return respond(view, sources, self.store.endings, self.settings, most=most)
        responders = {}
        for group in groups:
            parts = {s: counted_response(self.store.endings(s), view, self.settings) for s in group}
            count = sum(part.matches for part in parts.values())
            if count > self.settings.least_evidence:
                source = max(parts, key=lambda source: parts[source].matches)
                responders[source] = Overlap(float(count), count, parts[source].points)
                if not self.settings.link:
                    break
        return responders

    def _link(self, photo: int, responders: Responders) -> Responders:
        """Keep the overlaps of a photo, and return those that are verified."""
        verified = only_verified(responders, self.settings)
        for source, overlap in responders.items():
            if (source, photo) in self.links:
                continue
            if source in verified:
                self.links[photo, source] = overlap
            elif self.settings.link:
                self.borderline[photo, source] = overlap
            self.touched_links.add((photo, source))
        return verified

    def _learner(self, photo: int, responders: Responders) -> int | None:
        """Return the neuron that should learn a photo: the first responder, or a strong one."""
        if not responders:
            return None
        if not self.settings.link:
            return self.homes[next(iter(responders))]
        source = max(responders, key=lambda source: responders[source].matches)
        view, name = self.store.view(photo), self.homes[source]
        count = len(view.descriptors)
        repeats = sum(response.matches >= REPEATED * count for response in responders.values())
        needed = (REPEATED if repeats >= REPEATS else STRONG) * count
        if responders[source].matches < needed:
            return None
        # The neuron's first photo must match too, or a slow pan would end up in one neuron.
        match = geometric_response if self.settings.geometry else counted_response
        response = responders.get(name) or match(self.store.endings(name), view, self.settings)
        return name if response and response.matches >= needed else None

    def _give_birth(self, photo: int, row: NDArray[Any]) -> None:
        self.neurons[photo] = Neuron(self.entered, [photo], [photo])
        self.homes[photo] = photo
        self.touched.add(photo)
        self.competition.add([photo], learning.newborn(row, self.settings)[np.newaxis])
        learning.first_endings(photo, self.store, self.settings)

    def _learn(self, name: int, photo: int, row: NDArray[Any]) -> None:
        neuron, weight = self.neurons[name], self.competition.weight(name)
        share = learning.rate(len(neuron.photos), self.settings)
        self.competition.move(name, learning.toward(weight, row, share))
        learning.learn_endings(neuron, photo, self.store, self.settings)
        neuron.photos.append(photo)
        self.homes[photo] = name
        self.touched |= {photo, name}

    def _merge(self, aged: list[int]) -> None:
        """Show each old neuron to the others, and merge it with one that would learn it."""
        for name in aged:
            if name not in self.neurons:
                continue
            (winners,) = self._winners(self.competition.weight(name)[np.newaxis], 1, spare=1)
            winners = [winner for winner in winners if winner != name]
            for source in self.neurons[name].sources:
                responders = self._responders(self.store.endings(source), winners)
                if (other := self._learner(source, self._link(source, responders))) is not None:
                    self._absorb(*sorted([name, other], key=lambda n: self.neurons[n].born))
                    break

    def _absorb(self, elder: int, younger: int) -> None:
        kept, gone = self.neurons[elder], self.neurons.pop(younger)
        weight = self.competition.weight(elder)
        share = len(gone.photos) / (len(gone.photos) + len(kept.photos))
        self.competition.move(
            elder, learning.toward(weight, self.competition.weight(younger), share)
        )
        self.competition.remove({younger})
        for source in gone.sources:
            if learning.room([*kept.sources, source], self.store, self.settings) >= 0:
                kept.sources.append(source)
        kept.photos += gone.photos
        self.homes |= dict.fromkeys(gone.photos, elder)
        self.touched |= {elder, *gone.photos}
