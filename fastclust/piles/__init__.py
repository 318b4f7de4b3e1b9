"""From the records of a pile to its groups: pure functions, with no files, rows or state."""
