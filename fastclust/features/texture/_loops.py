"""The compiled loops of ``_ext/patterns.pyx``, and the layout of the arrays that they share."""

from fastclust._ext import patterns

loops = patterns

SCALES = 3  # Blurs whose derivatives enter the covariance.
DERIVATIVES = 4 * SCALES  # They follow two measures of place, one of gray and two of chroma.
