"""The asv suite: time, peak memory and accuracy of fastclust alone, commit by commit."""
