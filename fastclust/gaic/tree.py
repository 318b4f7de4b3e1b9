"""Every group that some resolution gives, and how much to believe in each."""

from typing import NamedTuple

import numpy as np

from fastclust._engine.evolution import COARSENINGS, Search
from fastclust._engine.partition import Graph, Nodes, contract
from fastclust.gaic.graph import Neighborhoods
from fastclust.gaic.linkage import Floats, Forest, Indices, average_linkage, best_nodes, sums

# The search makes patches at this times the number of rows to the power of 2/3, up to a limit. A
# lower resolution gives larger ones, which average away more noise but may lie across a border.
RESOLUTION, HIGHEST_RESOLUTION = 0.7, 300
THOROUGH_ROWS = 50_000  # Above this, one quick founder does for the best of two.
# The share of one row's weight that any border is taken to carry, even an empty one. Less favors
# islands over the touching groups within them; more lets chance gaps cut up an island.
LEAST_BORDER = 0.1
# A group is believed as far as a random walk of this many steps stays in it. Fewer let in crumbs;
# more doubt every small group in many dimensions.
WALK_STEPS = 8


class Tree(NamedTuple):
    """Patches of rows, and their unions. The arrays of floats have an entry for each of both."""

    patches: Nodes
    """The patch of each row."""
    graph: Graph
    """The graph of the patches, in which a border weighs as many rows as lie on it."""
    forest: Forest
    shares: Floats
    """Of all rows."""
    beliefs: Floats
    """From 0 to 1."""
    dimension: float

    def belief_in(self, groups: Indices) -> Floats:
        """Return the belief in each patch's group: none, if that is no node of the tree."""
        return np.append(self.beliefs, 0).take(groups, mode="clip")

    def groups(self, chosen: Indices) -> Indices:
        """Give each patch a group, given the `chosen` node over each node, or -1.

        Other patches go on merging, with one another and with the chosen. An island on which
        nothing was chosen ends as a group that is numbered after the chosen nodes.
        """
        count = len(self.graph.strengths)
        nodes = np.where(chosen[:count] >= 0, chosen[:count], np.arange(count))
        if chosen[:count].min() >= 0:
            return nodes
        nodes, pieces = np.unique(nodes, return_inverse=True)
        apart = chosen[nodes] >= 0
        graph = contract(self.graph, pieces.astype(np.uint32), len(nodes))
        parents = average_linkage(graph, self.forest.sizes[nodes], apart).parents
        roots = best_nodes(parents, (parents < 0).astype(float))[: len(nodes)]
        names = np.arange(len(parents)) + len(self.shares)
        names[roots[apart]] = nodes[apart]
        return names[roots][pieces]


def grow_tree(near: Neighborhoods, fewest: int, seed: int, threads: int) -> Tree:
    """Cut the graph into at least `fewest` patches, and merge them."""
    patches = _patches(near.graph, fewest, seed, threads)
    count = int(patches.max()) + 1
    starts, targets, weights, _ = contract(near.graph, patches, count)
    sources, targets = np.arange(count).repeat(np.diff(starts)), targets[: starts[-1]]

    # Where rows are denser, edges are shorter, and each stands for more rows on a thin border.
    radii = np.log(np.maximum(near.radii, near.radii.max() * 1e-30 or 1))
    radii = np.bincount(patches, radii) / np.bincount(patches)
    factors = np.exp((radii.mean() - radii) / 2)
    weights = weights[: starts[-1]] * factors[sources] * factors[targets]
    graph = Graph(starts, targets, weights, np.bincount(sources, weights, count).astype(float))

    sizes = np.bincount(patches, near.masses).astype(float)
    forest = average_linkage(graph, sizes, np.zeros(count, bool))
    inner = forest.cuts * 2
    inner[:count] = np.bincount(sources, weights * (sources == targets), count)
    forest.heights[:count] = inner[:count] / sizes**2
    volumes = np.maximum(sums(forest.parents, graph.strengths), 1e-200)
    kept = np.minimum(sums(forest.parents, inner) / volumes, 1)
    shares = forest.sizes / sizes.sum()

    floor = LEAST_BORDER * volumes / forest.sizes**3
    deaths = np.where(forest.parents >= 0, forest.heights[forest.parents], 0)
    lifetimes = np.log(np.maximum((forest.heights + floor) / (deaths + floor), 1))
    # The middle term is the group's width over the table's. Among many narrow pieces, as of a
    # curve, some live long by chance.
    odds = lifetimes**2 * shares ** (1 / near.dimension) * kept**WALK_STEPS
    return Tree(patches, graph, forest, shares, odds / (1 + odds), near.dimension)


def _patches(graph: Graph, fewest: int, seed: int, threads: int) -> Nodes:
    rows = len(graph.strengths)
    resolution = min(RESOLUTION * rows ** (2 / 3), HIGHEST_RESOLUTION)
    search = Search(graph, max(resolution, 1.5 * fewest))
    if rows > THOROUGH_ROWS:
        patches = search.run(search.grow, COARSENINGS[-1], seed)
    else:
        patches = search.run(search.evolve, seed, threads, 0)
    return patches if patches.max() + 1 >= fewest else np.arange(rows, dtype=np.uint32)
