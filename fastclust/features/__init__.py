"""Descriptors of decoded photos, textures, pages and texts."""
