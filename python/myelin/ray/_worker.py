"""What each Ray worker loads, once."""

from __future__ import annotations

import logging
import os
from dataclasses import dataclass, replace

from .._library import Path
from .._session import Runtime

_DEFAULT_CONFIGURATION = "myelin.toml"


@dataclass(frozen=True)
class Artifact:
    """An `.mln` file, and how a worker runs it."""

    path: Path
    #: Each worker also asks Ray for so many CPUs.
    threads: int = 1
    #: As in `Runtime`, `Session.load` and `Session.set_timeout`.
    configuration: Path | None = None
    backend: str | None = None
    timeout: float | None = None

    def __post_init__(self) -> None:
        # A Runtime takes 0 for all cores, and Ray for none.
        if self.threads < 1:
            raise ValueError(f"`threads` must be at least 1, not {self.threads}")


def _default_configuration() -> str | None:
    """A worker that missed the caller's would not know its `trusted_keys`."""
    try:
        os.lstat(_DEFAULT_CONFIGURATION)
    except FileNotFoundError:  # No other failure proves that it is absent.
        return None
    return _DEFAULT_CONFIGURATION


def for_workers(artifact: Artifact | Path) -> Artifact:
    """With absolute paths, since a worker has another working directory."""
    given = artifact if isinstance(artifact, Artifact) else Artifact(artifact)
    named = given.configuration or _default_configuration()
    configuration = named and os.path.abspath(named)
    return replace(given, path=os.path.abspath(given.path), configuration=configuration)


class Worker:
    def __init__(self, artifact: Artifact) -> None:
        self.session = Runtime(artifact.configuration, threads=artifact.threads).session()
        self.session.set_diagnostic_handler(logging.getLogger("myelin").warning)
        self.session.load(artifact.path, artifact.backend)
        self.session.set_timeout(artifact.timeout)
        self._initial_state = self.session.save_state()

    def reset(self) -> None:
        """Forgets earlier calls, so that no answer depends on which worker Ray chose."""
        self.session.restore_state(self._initial_state)
