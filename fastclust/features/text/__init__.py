"""Descriptors of texts, and captions for groups of them."""

from fastclust.features.text.ngrams import WORDS
from fastclust.features.text.published import PUBLISHED
from fastclust.features.text.words import script_of, upgrade_record

__all__ = ["PUBLISHED", "WORDS", "script_of", "upgrade_record"]
