"""The online self-organizing map (OSOM), which sorts photos by scene: arrays in, labels out."""
