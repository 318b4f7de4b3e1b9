"""One short function for each job, on one shared stage that reads and describes files."""
