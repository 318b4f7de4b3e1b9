"""Finding and decoding inputs, the state of an output folder, and the result files."""
