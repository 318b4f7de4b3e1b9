"""Descriptors of texts, and captions for groups of them."""

from fastclust.features.text.ngrams import LANGUAGE
from fastclust.features.text.published import PUBLISHED
from fastclust.features.text.scripts import SCRIPT

__all__ = ["LANGUAGE", "PUBLISHED", "SCRIPT"]
