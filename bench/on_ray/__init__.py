"""Batch inference on a Ray cluster: `./dev bench ray`."""
