"""Sort photos by scene, documents by language or script, and images or vectors by likeness."""

__version__ = "0.1.0"
