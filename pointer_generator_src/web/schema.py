"""What the API takes and gives, and its limits."""

from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, create_model, model_validator

from ..options import USER_OPTIONS
from ..text.declaring import Option
from ..text.summary import Trace

MAX_CHARACTERS = 2_000_000  # in one text
MAX_TEXTS = 1000  # in one request
MAX_BODY_BYTES = 32 * 2**20
MAX_FILE_BYTES = 100 * 2**20  # of an upload
READING_SECONDS = 60  # for one upload
READING_BYTES = 4 * 2**30  # of memory, likewise
STALL_SECONDS = 10  # a body may pause, or fall behind the next rate, for this long
SLOWEST_BYTES_PER_SECOND = 20_000
QUEUED_TEXTS = 2000
QUEUED_BYTES = 256 * 2**20  # of all the requests that have not been answered

# Without these two guards, a body of millions of wrong entries would get an error made for each.
Texts = Annotated[list[str], Field(fail_fast=True)]
_MOST_KEYS = 100


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True)

    @model_validator(mode="before")
    @classmethod
    def _first_keys(cls, body: Any) -> Any:
        return dict(islice(body.items(), _MOST_KEYS)) if isinstance(body, dict) else body


def _field(option: Option) -> Any:
    limits = {"ge": option.low, "le": option.served_high or option.high}
    return option.kind | None, Field(None, description=option.help, **limits)  # type: ignore[call-overload]


_OPTIONS: dict[str, Any] = {name: _field(option) for name, option in USER_OPTIONS.items()}

Request: Any = create_model(
    "Request",
    __base__=_Body,
    __doc__="An option that is left out, or null, keeps the model's own value.",
    text=(str | Texts, Field(description="one document, or a list of them")),
    **_OPTIONS,
)
FollowedRequest: Any = create_model(
    "FollowedRequest",
    __base__=_Body,
    text=(str, Field(description="one document")),
    summary=(str | None, Field(None, description="if there is one, it is traced")),
    **_OPTIONS,
)
Results = Annotated[list[Trace], Field(fail_fast=True)]


class TraceRequest(_Body):
    text: str = Field(validation_alias=AliasChoices("text", "document"), description="the document")
    summary: str


class Upload(BaseModel):
    """One document of a file."""

    id: str
    text: str
    pages: list[tuple[int, int]] = Field(
        description="each offset at which a PDF's page changes, and the page"
    )
    warnings: list[str]


class Problem(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok", "busy"] = Field(description="busy if a large request would be refused")
    waiting: int = Field(description="texts in the queue")


class Limits(BaseModel):
    characters: int = MAX_CHARACTERS
    texts: int = MAX_TEXTS
    body_bytes: int = MAX_BODY_BYTES
    file_bytes: int = MAX_FILE_BYTES
    beam: Any = USER_OPTIONS["beam"].served_high


class Model(BaseModel):
    name: str
    architecture: str
    parameters: int
    tokenizer: str
    reads_tokens: int | None = Field(description="null if it reads a whole document")
    has_pointer: bool = Field(description="without one, `copied` is null")
    precision: str
    device: str
    search: dict[str, Any] = Field(description="its own value for each option")
    controls: list[dict[str, Any]] = Field(description="the options that it takes, for a form")
    limits: Limits = Limits()
