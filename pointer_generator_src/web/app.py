"""The routes."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager, suppress
from typing import Annotated, Any

from fastapi import Body, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles

from ..options import USER_OPTIONS, Options
from ..pipelines.base import Pipeline
from ..summarizer import check_summary, check_text
from ..text.errors import InputError
from ..text.summary import Summary, Trace, as_json
from . import schema
from .batching import Batcher, QueueFullError
from .gate import Bodies, Gate, busy, problem
from .page import STATIC

_PROBLEMS = {
    400: "the body or the Host header cannot be used",
    408: "the body stopped arriving",
    413: "the body or a text is too large, or there are too many texts",
    415: "the body is not declared as JSON",
    422: "the body is not a valid request",
    503: "the queue is full, or the server is stopping",
}


def describe(pipeline: Pipeline, name: str) -> schema.Model:
    options = pipeline.options
    search = {key: getattr(options, key, each.default) for key, each in USER_OPTIONS.items()}
    controls = [
        each._asdict() | {"kind": each.kind.__name__, "high": each.served_high or each.high}
        for each in USER_OPTIONS.values()
        if hasattr(options, each.name)
    ]
    return schema.Model(name=name, search=search, controls=controls, **vars(pipeline.traits))


def _explain(request: Request, error: RequestValidationError) -> str:
    """FastAPI's own answer would quote the texts, and list each form that the body could have."""
    first = error.errors()[0]
    if first["type"] == "json_invalid":
        reason = first["ctx"]["error"].removesuffix(" at")
        return f"the body is not valid JSON: {reason} at character {first['loc'][1]}"
    if request.url.path.endswith("/trace"):
        return 'send {"text": ..., "summary": ...} with two strings'
    if isinstance(error.body, dict) and first["loc"][2:] and first["loc"][2] != "text":
        return f"{first['loc'][2]!s:.40}: {first['msg'].lower()}; /openapi.json lists the options"
    return 'send {"text": ...} with a string or a list of strings, or a bare list of strings'


async def _disconnection(request: Request) -> None:
    while (await request.receive())["type"] != "http.disconnect":
        pass


def create_app(pipeline: Pipeline, name: str, hosts: Collection[str] | None) -> FastAPI:
    batcher, bodies = Batcher(pipeline, schema.QUEUED_TEXTS), Bodies()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with batcher.running():
            yield

    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(title="pgsum", version="1", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.add_middleware(Gate, hosts=hosts, bodies=bodies)
    app.add_exception_handler(RequestValidationError, lambda *got: problem(422, _explain(*got)))
    app.add_exception_handler(InputError, lambda _, error: problem(422, str(error)))
    app.add_exception_handler(QueueFullError, lambda *_: busy())

    problems: dict[Any, Any] = {
        status: {"model": schema.Problem, "description": text} for status, text in _PROBLEMS.items()
    }

    async def answer(given: str | list[str], options: Options | str, request: Request) -> Response:
        texts = [given] if isinstance(given, str) else given
        if len(texts) > schema.MAX_TEXTS:
            return problem(413, f"a request may have at most {schema.MAX_TEXTS:,} texts; split it")
        for number, text in enumerate(texts, 1):
            if len(text) > schema.MAX_CHARACTERS:
                limit = f"{schema.MAX_CHARACTERS:,} characters"
                return problem(413, f"text {number} is over the limit of {limit}; split it")
        texts = [check_text(text, f"text {number}") for number, text in enumerate(texts, 1)]

        done: asyncio.Future[Any] = asyncio.wrap_future(batcher.submit(texts, options))
        gone = asyncio.create_task(_disconnection(request))
        with suppress(asyncio.CancelledError):  # the server has waited long enough to stop
            await asyncio.wait([done, gone], return_when=asyncio.FIRST_COMPLETED)
        gone.cancel()
        if done.cancel():  # if it is the client that has gone, nobody reads this
            return problem(503, "the server is stopping; send the request again later")
        content = as_json(done.result()[0] if isinstance(given, str) else done.result())
        return Response(content, media_type="application/json")

    @app.post("/api/summarize", response_model=Summary | list[Summary], responses=problems)
    async def summarize(
        body: Annotated[schema.Request | schema.Texts, Body()], request: Request
    ) -> Response:
        """One text gets an object, and a list gets a list in the same order."""
        choices = {"text": body} if isinstance(body, list) else body.model_dump(exclude_none=True)
        given = choices.pop("text")
        return await answer(given, pipeline.options.with_choices(**choices), request)

    @app.post("/api/trace", response_model=Trace, responses=problems)
    async def trace(body: schema.TraceRequest, request: Request) -> Response:
        """The sources of a summary that anyone wrote."""
        return await answer(body.text, check_summary(body.summary), request)

    @app.get("/api/health")
    async def health() -> schema.Health:
        has_room = (
            batcher.waiting + schema.MAX_TEXTS <= schema.QUEUED_TEXTS
            and bodies.held + schema.MAX_BODY_BYTES <= schema.QUEUED_BYTES
        )
        return schema.Health(status="ok" if has_room else "busy", waiting=batcher.waiting)

    @app.get("/api/model")
    async def model() -> schema.Model:
        return describe(pipeline, name)

    @app.api_route("/", methods=["GET", "HEAD"], include_in_schema=False)
    async def page() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    app.mount("/static", StaticFiles(directory=STATIC))
    return app
