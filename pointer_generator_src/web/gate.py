"""Refusing a request before its body has been read, and the headers that every answer gets."""

import asyncio
import time
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import schema

BUSY = "the queue is full; try again in a moment"
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def problem(status: int, reason: str) -> JSONResponse:
    reason = reason.encode(errors="replace").decode()  # it may quote half a character
    return JSONResponse({"detail": reason}, status, {"Retry-After": "1"} if status == 503 else None)


def busy() -> JSONResponse:
    return problem(503, BUSY)


def _is_upload(scope: Scope) -> bool:
    return scope["path"].endswith("/api/read")


def _most_bytes(scope: Scope) -> int:
    return schema.MAX_FILE_BYTES if _is_upload(scope) else schema.MAX_BODY_BYTES


def _too_large(scope: Scope) -> JSONResponse:
    return problem(413, f"a request may have at most {_most_bytes(scope):,} bytes; split it")


def _too_slow() -> JSONResponse:
    answer = problem(408, "the request's body stopped arriving; send it again")
    answer.headers["Connection"] = "close"
    return answer


def _patience(received: int, seconds: float) -> float:
    """How long to wait for more of a body, of which `received` bytes came in `seconds`."""
    lateness = max(0, seconds - received / schema.SLOWEST_BYTES_PER_SECOND)
    return schema.STALL_SECONDS - lateness


@dataclass
class Bodies:
    held: int = 0  # the bytes of all the requests that have not been answered


def _name(host: str) -> str:
    """Without a port or brackets. A bare IPv6 address has several colons and no port."""
    has_port = host.count(":") == 1 or "]:" in host
    return (host.rsplit(":", 1)[0] if has_port else host).strip("[]").lower()


class Gate:
    def __init__(self, app: ASGIApp, hosts: Collection[str] | None, bodies: Bodies) -> None:
        """With `hosts`, a site that points its own name at this machine cannot use the model."""
        self.app, self.bodies = app, bodies
        self.hosts = None if hosts is None else set(map(_name, hosts))

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        parts: list[bytes] = []
        size, more, refusal = 0, True, self._check_headers(scope)
        began = time.monotonic()
        try:
            while more and not refusal:
                try:
                    patience = _patience(size, time.monotonic() - began)
                    message = await asyncio.wait_for(receive(), patience)
                except asyncio.TimeoutError:
                    refusal = _too_slow()
                    break
                if message["type"] == "http.disconnect":
                    return
                parts.append(message.get("body", b""))
                size += len(parts[-1])
                self.bodies.held += len(parts[-1])
                more = message.get("more_body", False)
                if size > _most_bytes(scope):
                    refusal = _too_large(scope)
                elif size and self.bodies.held > schema.QUEUED_BYTES:
                    refusal = busy()

            async def replay() -> Message:
                if not parts:
                    return await receive()
                return {"type": "http.request", "body": parts.pop(0), "more_body": bool(parts)}

            await (refusal or self.app)(scope, replay, send_with_headers)
        finally:
            self.bodies.held -= size

    def _check_headers(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self.hosts is not None and _name(headers.get("host", "")) not in self.hosts:
            return problem(
                400, "this server answers only to localhost; add names with --allow-host"
            )
        if int(headers.get("content-length", 0)) > _most_bytes(scope):
            return _too_large(scope)
        # Other sites' pages can send a form or plain text without asking first, but not these.
        wanted = "application/octet-stream" if _is_upload(scope) else "application/json"
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and kind != wanted:
            return problem(415, f"send the body with the header Content-Type: {wanted}")
        return None
