"""Refusing a request before its body has been read, and the headers that every answer gets."""

from collections.abc import Collection

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from . import schema

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def problem(status: int, reason: str) -> JSONResponse:
    reason = reason.encode(errors="replace").decode()  # it may quote half a character
    return JSONResponse({"detail": reason}, status, {"Retry-After": "1"} if status == 503 else None)


def busy() -> JSONResponse:
    return problem(503, "the queue is full; try again in a moment")


def _too_large() -> JSONResponse:
    return problem(413, f"a request may have at most {schema.MAX_BODY_BYTES:,} bytes; split it")


def _name(host: str) -> str:
    """Without a port or brackets. A bare IPv6 address has several colons and no port."""
    has_port = host.count(":") == 1 or "]:" in host
    return (host.rsplit(":", 1)[0] if has_port else host).strip("[]").lower()


class Gate:
    def __init__(self, app: ASGIApp, hosts: Collection[str] | None) -> None:
        """With `hosts`, a site that points its own name at this machine cannot use the model."""
        self.app, self.held = app, 0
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
        try:
            while more and not refusal:
                message = await receive()
                if message["type"] == "http.disconnect":
                    return
                parts.append(message.get("body", b""))
                size, self.held = size + len(parts[-1]), self.held + len(parts[-1])
                more = message.get("more_body", False)
                if size > schema.MAX_BODY_BYTES:
                    refusal = _too_large()
                elif size and self.held > schema.QUEUED_BYTES:
                    refusal = busy()

            async def replay() -> Message:
                if not parts:
                    return await receive()
                return {"type": "http.request", "body": parts.pop(0), "more_body": bool(parts)}

            await (refusal or self.app)(scope, replay, send_with_headers)
        finally:
            self.held -= size

    def _check_headers(self, scope: Scope) -> JSONResponse | None:
        headers = Headers(scope=scope)
        if self.hosts is not None and _name(headers.get("host", "")) not in self.hosts:
            return problem(
                400, "this server answers only to localhost; add names with --allow-host"
            )
        if int(headers.get("content-length", 0)) > schema.MAX_BODY_BYTES:
            return _too_large()
        # Other sites' pages can send a form or plain text without asking first, but not JSON.
        kind = headers.get("content-type", "").partition(";")[0].strip().lower()
        if scope["method"] == "POST" and kind != "application/json":
            return problem(415, "send JSON, with the header Content-Type: application/json")
        return None
