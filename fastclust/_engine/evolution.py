"""The memetic search for the partition of highest modularity, on a checked graph."""

from collections.abc import Callable
from concurrent.futures import wait
from typing import Any, NamedTuple, TypeVar

import numpy as np

from fastclust._engine import partition as loops
from fastclust._engine.partition import Graph, Nodes
from fastclust.threads import map_threads, pool

Answer = TypeVar("Answer")

THREADED_EDGES = 20_000  # Below this, handing work to a thread costs more than it saves.
LONG_EDGES = 1_000_000  # Above this, one loop may run long enough to hold up Ctrl-C.
COARSENINGS = (2, 3)  # Of each founder, before its first move. More are quicker and rougher.
DETUNINGS = (0.7, 1.3, 0.85, 1.15)  # Factors on the resolution, one for each generation in turn.
# Founders agree if the pieces that they share keep this much of the modularity. They then get one
# child. A higher bar sends more graphs through the generations, for the last thousandths.
AGREEMENT = 0.95
GAIN_PER_GENERATION = 0.001  # Each such gain over the founders earns one more generation.
# A smaller step or a higher limit buys the last thousandths of modularity with time.
MAX_GENERATIONS = 8
SEED_STEP = 1_000_003


class Individual(NamedTuple):
    """A partition and its modularity."""

    fitness: float
    labels: Nodes


class Search:
    """The genetic operators and the search, for one graph and one resolution."""

    def __init__(self, graph: Graph, resolution: float) -> None:
        self.graph = graph
        self.total = float(graph.strengths.sum()) or 1.0
        self.scale = resolution / self.total
        self.stop = np.zeros(1, np.uint32)

    def rate(self, labels: Nodes) -> Individual:
        """Pair a partition with its modularity."""
        return Individual(loops.fitness(self.graph, labels, self.scale) / self.total, labels)

    def grow(self, coarsenings: int, seed: int) -> Nodes:
        """Grow a partition from nothing, with its groups numbered in order of appearance."""
        labels = np.zeros(len(self.graph.strengths), np.uint32)
        loops.regroup(self.graph, labels, self.scale, coarsenings, seed, self.stop)
        loops.move_nodes(self.graph, labels, self.scale, seed, self.stop)
        loops.renumber(labels)
        return labels

    def mutate(self, labels: Nodes, seed: int, detuning: float = 1.0) -> Nodes:
        """Move nodes and random pieces of the groups wherever that gains, in place."""
        loops.regroup(self.graph, labels, self.scale * detuning, 0, seed, self.stop)
        return labels

    def cross(self, fitter: Nodes, other: Nodes, seed: int) -> Nodes:
        """Improve on `fitter` by moving whole the pieces on which both parents agree."""
        pieces = loops.overlay(fitter, other)
        count = loops.renumber(pieces)
        inherited = fitter.copy()
        loops.renumber(inherited)
        groups = np.empty(count, np.uint32)
        groups[pieces] = inherited
        coarse = loops.contract(self.graph, pieces, count)
        loops.regroup(coarse, groups, self.scale, 0, seed, self.stop)
        return groups.take(pieces)

    def evolve(self, seed: int, n_jobs: int | None, generations: int = MAX_GENERATIONS) -> Nodes:
        """Return the fittest partition found, with its groups numbered in order of appearance.

        A generation has two children, both mutated: the cross of the two fittest partitions, and
        the fittest after a mutation at another resolution, which changes the number of groups as
        no chain of small gains can. A graph on which the founders agree, or breeding gains little
        over them, is an easy one and gets few generations; so does a small one.
        """
        jobs = n_jobs if len(self.graph.targets) >= THREADED_EDGES else 1
        seed *= SEED_STEP

        def founder(coarsenings: int) -> Individual:
            return self.rate(self.grow(coarsenings, seed + 100 * coarsenings))

        def child(detuning: float | None) -> Individual:
            if detuning is None:
                labels = self.cross(best.labels, second.labels, seed)
            else:
                labels = self.mutate(best.labels.copy(), seed + 100, detuning)
            return self.rate(self.mutate(labels, seed + 200))

        best, second = _fittest(map_threads(founder, COARSENINGS, jobs))
        start = (best.fitness + second.fitness) / 2
        if generations:
            shared = self.rate(loops.overlay(best.labels, second.labels)).fitness
            if best.fitness > shared >= AGREEMENT * best.fitness:
                best, generations = _fittest([best, child(None)])[0], 0
        for generation in range(min(max(len(best.labels).bit_length() - 5, 1), generations)):
            if best.fitness - start <= generation * GAIN_PER_GENERATION + 1e-12 or self.stop[0]:
                break
            seed += 1000
            children = map_threads(child, [DETUNINGS[generation % len(DETUNINGS)], None], jobs)
            best, second = _fittest([best, second, *children])
        loops.renumber(best.labels)
        return best.labels

    def run(self, operator: Callable[..., Answer], *arguments: Any) -> Answer:
        """Call one of the methods above so that Ctrl-C stops it at once.

        Python handles a signal only between loops, so on a large graph this thread just waits.
        """
        if len(self.graph.targets) < LONG_EDGES:
            return operator(*arguments)
        work = pool().submit(operator, *arguments)
        try:
            while not wait([work], timeout=0.1).done:  # Windows cannot interrupt an endless wait.
                pass
        except BaseException:
            self.stop[0] = 1
            raise
        return work.result()


def _fittest(population: list[Individual]) -> list[Individual]:
    return sorted(population, key=lambda individual: -individual.fitness)[:2]
