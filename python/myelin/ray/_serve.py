"""A Ray Serve deployment that streams an entrypoint's answer over HTTP."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial
from typing import Any

from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response

from .._errors import MyeLiNError
from .._library import Path
from ._worker import Artifact, Worker, for_workers

_DEADLINE = "E3503"


class _Deferred(Response):  # type: ignore[misc, unused-ignore]
    """Leaves the status to `respond`, in the task that Serve cancels when the client leaves."""

    def __init__(self, respond: Callable[[Any, Any, Any], Awaitable[None]]) -> None:
        super().__init__()
        self._respond = respond

    async def __call__(self, scope: Any, receive: Any, send: Any) -> None:
        await self._respond(scope, receive, send)


def _refusal(failure: MyeLiNError) -> Response:
    # The Runtime's own codes start at 3000. The others are the application's or the SDK's.
    is_ours = failure.domain == "mln" and int(failure.code[1:]) >= 3000
    status = 400 if not is_ours else 504 if failure.code == _DEADLINE else 500
    fields = asdict(failure.diagnostic)
    del fields["severity"]
    return JSONResponse(fields, status)


class Replica:
    def __init__(
        self, artifact: Artifact, entrypoint: str | None, media_type: str, max_request_bytes: int
    ) -> None:
        self._worker = Worker(artifact)
        self._entrypoint = entrypoint
        self._headers = [(b"content-type", media_type.encode("latin-1"))]
        self._max_request_bytes = max_request_bytes
        self._turn = asyncio.Lock()

    async def __call__(self, request: Request) -> Response:
        if request.method != "POST":
            return PlainTextResponse("send the input as a POST's body\n", 405, {"allow": "POST"})
        body = bytearray()
        async for piece in request.stream():
            body += piece
            if len(body) > self._max_request_bytes:
                return PlainTextResponse(f"the limit is {self._max_request_bytes} bytes\n", 413)
        return _Deferred(partial(self._respond, bytes(body)))

    async def _respond(self, body: bytes, scope: Any, receive: Any, send: Any) -> None:
        async with self._turn:
            self._worker.reset()
            # However this block is left, the call is cancelled and has ended.
            with self._worker.session.stream(body, self._entrypoint) as chunks:
                try:
                    chunk = await asyncio.to_thread(next, chunks, None)
                except MyeLiNError as failure:
                    await _refusal(failure)(scope, receive, send)
                    return
                await send({"type": "http.response.start", "status": 200, "headers": self._headers})
                # A failure from here on breaks the connection, so the answer does not look whole.
                while chunk is not None:
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
                    chunk = await asyncio.to_thread(next, chunks, None)
                await send({"type": "http.response.body"})


def deployment(
    artifact: Artifact | Path,
    *,
    entrypoint: str | None = None,
    media_type: str = "application/octet-stream",
    max_request_bytes: int = 16 << 20,
    **options: Any,
) -> Any:
    """An application for `ray.serve.run`. It calls the entrypoint with the body of each POST, and
    sends each value as it is emitted. `options` go to `ray.serve.deployment`."""
    from ray import serve  # It takes a second, which a Ray Data worker need not spend.

    artifact = for_workers(artifact)
    actor = {"num_cpus": artifact.threads} | options.pop("ray_actor_options", {})
    return serve.deployment(Replica, ray_actor_options=actor, **options).bind(
        artifact, entrypoint, media_type, max_request_bytes
    )
