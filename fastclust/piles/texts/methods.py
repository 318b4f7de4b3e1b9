"""The three ways to group texts."""

from collections.abc import Sequence
from functools import partial
from itertools import chain
from typing import TYPE_CHECKING, Any

import numpy as np

from fastclust.errors import UsageError
from fastclust.features import text
from fastclust.features.descriptor import Arrays, Descriptor
from fastclust.features.embedding import fit_space
from fastclust.features.text.words import by_script
from fastclust.piles.method import Groups, Labels, Method, Settings
from fastclust.piles.texts.census import BATCH, MOST_LANGUAGES, Census
from fastclust.piles.texts.languages import Languages, confidence
from fastclust.piles.texts.sample import Sample, renumbered
from fastclust.threads import spans

if TYPE_CHECKING:
    from scipy.sparse import csr_array

# The log odds that a later text is in an earlier language. More places odd and short texts, and
# also strangers.
FAMILIAR = 1.0
# The more languages a pile has, the more are sisters that nothing told apart. Each adds this to the
# share of texts that are in a sister's group, up to a limit.
SISTERS, MOST_SISTERS = 6e-4, 0.15


class ByLanguage:
    """Finds languages on an absolute scale, unless the caller has set GAIC's own steps."""

    descriptor = text.WORDS

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0."""
        wanted = settings.n_clusters
        is_steered = settings.resolution != "auto" or settings.bandwidth is not None
        if (is_steered and len(records)) or (wanted or 0) > min(len(records), MOST_LANGUAGES):
            found = _by_vectors(self.descriptor).group(records, settings)
            if wanted:
                return found
            scripts = renumbered(_scripts(records))
            return found._replace(labels=renumbered(found.labels * (scripts.max() + 1) + scripts))
        census = Census(records, settings)
        census.discover()
        labels = census.labels()
        vetted = 1 - min(SISTERS * labels.max(initial=0), MOST_SISTERS)
        return _groups(census, _at_most(labels, wanted), vetted)

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        """Give each of `records` one of the `labels` of the `known`, or -1 if it is a stranger."""
        census, numbers = Census(records, settings), []
        grouped = np.flatnonzero(labels >= 0)
        for script, (at, texts) in by_script(known[index] for index in grouped.tolist()).items():
            census.languages[script] = Languages(Sample(texts, script), labels[grouped[at]])
            numbers += np.unique(labels[grouped[at]]).tolist()
        census.place()
        census.verdicts.prior[:] = FAMILIAR
        belongs = (census.verdicts.labels >= 0) & (census.verdicts.evidence + FAMILIAR >= 0)
        return _groups(census, np.array([*numbers, -1])[np.where(belongs, census.labels(), -1)])


class ByScript:
    """Puts each text with the others of its Unicode script, which needs no measure of likeness."""

    descriptor = text.WORDS

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0."""
        scripts, wanted = renumbered(_scripts(records)), settings.n_clusters
        if (wanted or 0) > scripts.max(initial=-1) + 1:
            raise UsageError(
                f"{wanted} groups were asked for, but there are only {scripts.max() + 1} "
                "different scripts; --by language tells more apart"
            )
        return self._groups(records, _at_most(scripts, wanted), settings)

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        """Give each of `records` the commonest label of the `known` in its script, or else -1."""
        theirs, (scripts, places) = _scripts(known), np.unique(_scripts(records), False, True)
        votes = (labels[(theirs == script) & (labels >= 0)] for script in scripts)
        winners = np.array([np.bincount(vote).argmax() if len(vote) else -1 for vote in votes])
        return self._groups(records, winners[places], settings)

    def _groups(self, records: Sequence[Arrays], labels: Labels, settings: Settings) -> Groups:
        sure = np.ones(len(labels))
        return Groups(labels, sure, sure, partial(_similarities, records, settings))


class Published:
    """Runs GAIC on the paper's descriptor."""

    descriptor = text.PUBLISHED

    def group(self, records: Sequence[Arrays], settings: Settings) -> Groups:
        """Find the groups of `records`, numbered from 0."""
        return _by_vectors(self.descriptor).group(records, settings)

    def place(
        self, known: Sequence[Arrays], labels: Labels, records: Sequence[Arrays], settings: Settings
    ) -> Groups:
        """Give each of `records` one of the `labels` of the `known`, or -1 if it is a stranger."""
        return _by_vectors(self.descriptor).place(known, labels, records, settings)


def _by_vectors(descriptor: Descriptor[Any]) -> Method:
    from fastclust.piles.pictures.images import ByDistance  # Loads OpenCV.

    return ByDistance(descriptor)


def _groups(census: Census, labels: Labels, ceiling: float = 1.0) -> Groups:
    sure = ceiling * confidence(census.verdicts)
    similarities = partial(_similarities, census.records, census.settings)
    return Groups(labels, sure, sure * np.logaddexp(0, census.verdicts.evidence), similarities)


def _scripts(records: Sequence[Arrays]) -> Any:
    batches = (records[start:stop] for start, stop in spans(len(records), BATCH))
    return np.array([text.script_of(record) for record in chain.from_iterable(batches)], "S")


def _at_most(labels: Labels, count: int | None) -> Labels:
    """Number the groups from the largest. Beyond `count`, the smallest share the last."""
    ranks = np.argsort(np.argsort(-np.bincount(labels), kind="stable"))
    return np.minimum(ranks[labels], (count or len(ranks)) - 1)


def _similarities(records: Sequence[Arrays], settings: Settings, rows: Labels) -> "csr_array":
    from fastclust.piles.pictures.placing import graph_among

    _, vectors = fit_space(text.WORDS, records, settings.random_state, settings.n_jobs, only=rows)
    return graph_among(vectors, np.arange(len(rows)))
