"""Runs an artifact on a Ray cluster: over a Ray Data dataset, or behind Ray Serve.

It needs the extra `myelin-runtime[ray]`. Every node needs this package, the Runtime's library, and
the artifact at the same path.
"""

from ._data import infer, map_batches
from ._serve import deployment
from ._worker import Artifact

__all__ = ["Artifact", "deployment", "infer", "map_batches"]
