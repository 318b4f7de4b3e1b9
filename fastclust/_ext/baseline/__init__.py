"""The Cython modules, built for any processor."""
