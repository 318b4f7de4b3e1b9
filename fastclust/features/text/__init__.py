"""Descriptors of texts, and captions for groups of them."""

from fastclust.features.text.ngrams import LANGUAGE
from fastclust.features.text.published import PUBLISHED
from fastclust.features.text.scripts import SCRIPT
from fastclust.features.text.words import script_of, upgrade_record

__all__ = ["LANGUAGE", "PUBLISHED", "SCRIPT", "script_of", "upgrade_record"]
