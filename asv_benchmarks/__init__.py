"""Benchmarks: the asv suite, and the tables of figures in the docs."""
