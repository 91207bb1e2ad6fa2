"""The routes."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from typing import Annotated, Any
from urllib.parse import unquote

from fastapi import Body, FastAPI, Header, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response, StreamingResponse
from fastapi.staticfiles import StaticFiles

from ..options import USER_OPTIONS, Options
from ..pipelines.base import Pipeline
from ..summarizer import check_summary, check_text
from ..text.errors import InputError
from ..text.summary import Summary, Trace, as_json
from . import schema
from .batching import Batcher, QueueFullError
from .downloads import Kind, as_file
from .gate import Bodies, Gate, busy, problem
from .page import STATIC
from .uploads import Uploads
from .waiting import STOPPING, finishes, follow

_PROBLEMS = {
    400: "the body or the Host header cannot be used",
    408: "the body stopped arriving",
    413: "the body or a text is too large, or there are too many texts",
    415: "the Content-Type is not the one that the route takes",
    422: "the body is not a valid request",
    503: "the queue is full, or the server is stopping",
}
_USAGE = {
    "trace": 'send {"text": ..., "summary": ...} with two strings',
    "read": "give the file's name, of at most 1,000 characters, in the header X-File-Name",
    "download": "send a list of results to /api/download/xlsx, csv or html",
}


class TooLargeError(Exception):
    pass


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
    route = request.url.path.rpartition("/api/")[2].partition("/")[0]
    if route in _USAGE:
        return _USAGE[route]
    if isinstance(error.body, dict) and first["loc"][2:] and first["loc"][2] != "text":
        return f"{first['loc'][2]!s:.40}: {first['msg'].lower()}; /openapi.json lists the options"
    if route == "follow":
        return 'send {"text": ...} with one string'
    return 'send {"text": ...} with a string or a list of strings, or a bare list of strings'


def _checked(texts: list[str]) -> list[str]:
    if len(texts) > schema.MAX_TEXTS:
        raise TooLargeError(f"a request may have at most {schema.MAX_TEXTS:,} texts; split it")
    for number, text in enumerate(texts, 1):
        if len(text) > schema.MAX_CHARACTERS:
            limit = f"{schema.MAX_CHARACTERS:,} characters"
            raise TooLargeError(f"text {number} is over the limit of {limit}; split it")
    return [check_text(text, f"text {number}") for number, text in enumerate(texts, 1)]


def create_app(pipeline: Pipeline, name: str, hosts: Collection[str] | None) -> FastAPI:
    batcher, bodies, uploads = Batcher(pipeline, schema.QUEUED_TEXTS), Bodies(), Uploads()

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with batcher.running():
            yield

    # FastAPI's documentation pages load their scripts from another host.
    app = FastAPI(title="pgsum", version="1", lifespan=lifespan, docs_url=None, redoc_url=None)
    app.add_middleware(Gate, hosts=hosts, bodies=bodies)
    app.add_exception_handler(RequestValidationError, lambda *got: problem(422, _explain(*got)))
    app.add_exception_handler(InputError, lambda _, error: problem(422, str(error)))
    app.add_exception_handler(TooLargeError, lambda _, error: problem(413, str(error)))
    app.add_exception_handler(QueueFullError, lambda *_: busy())

    problems: dict[Any, Any] = {
        status: {"model": schema.Problem, "description": text} for status, text in _PROBLEMS.items()
    }

    async def answer(given: str | list[str], options: Options | str, request: Request) -> Response:
        texts = _checked([given] if isinstance(given, str) else given)
        done: asyncio.Future[Any] = asyncio.wrap_future(batcher.submit(texts, options))
        if not await finishes(done, request):
            return problem(503, STOPPING)  # if it is the client that has gone, nobody reads this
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

    @app.post("/api/follow", responses=problems)
    async def followed(body: schema.FollowedRequest) -> StreamingResponse:
        """Summarize or trace one text. Lines of JSON tell how far it is, and last the `result`."""
        choices = body.model_dump(exclude_none=True)
        (text,), summary = _checked([choices.pop("text")]), choices.pop("summary", None)
        options = pipeline.options.with_choices(**choices)
        lines = follow(batcher, text, options if summary is None else check_summary(summary))
        unbuffered = {"X-Accel-Buffering": "no"}  # for a proxy
        return StreamingResponse(lines, media_type="application/x-ndjson", headers=unbuffered)

    @app.post("/api/read", response_model=list[schema.Upload], responses=problems)
    async def read(
        x_file_name: Annotated[str, Header(max_length=1000, description="percent-encoded")],
        request: Request,
    ) -> Response:
        """The documents in a file, which is the body, as application/octet-stream."""
        done = asyncio.create_task(uploads.read(unquote(x_file_name), await request.body()))
        if not await finishes(done, request):
            return problem(503, STOPPING)
        return Response(done.result(), media_type="application/json")

    @app.post("/api/download/{kind}", responses=problems)
    def download(kind: Kind, results: Annotated[schema.Results, Body()]) -> Response:
        """Results as a table, or as a page, for which each needs its `document`."""
        attachment = {"Content-Disposition": f'attachment; filename="summaries.{kind}"'}
        return Response(as_file(results, kind), 200, attachment, "application/octet-stream")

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
