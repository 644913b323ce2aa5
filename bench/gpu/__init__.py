"""The tests and the benchmark for a machine with a GPU."""
