"""What the API takes and gives, and its limits."""

from itertools import islice
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, model_validator

from ..decoding.options import MAX_SENTENCES

MAX_CHARACTERS = 2_000_000  # in one text
MAX_TEXTS = 1000  # in one request
MAX_BODY_BYTES = 32 * 2**20
MAX_BEAM = 32
MAX_LENGTH = 1024  # of a summary, in tokens
STALL_SECONDS = 10  # a body may pause, or fall behind the next rate, for this long
SLOWEST_BYTES_PER_SECOND = 20_000
QUEUED_TEXTS = 2000
QUEUED_BYTES = 4 * MAX_BODY_BYTES  # of all the requests that have not been answered

# Without these two guards, a body of millions of wrong entries would get an error made for each.
Texts = Annotated[list[str], Field(fail_fast=True)]
_MOST_KEYS = 100


class Request(BaseModel):
    """An option that is left out, or null, keeps the model's own value."""

    model_config = ConfigDict(extra="forbid", strict=True)

    text: str | Texts = Field(description="one document, or a list of them")
    beam: int | None = Field(None, ge=1, le=MAX_BEAM)
    min_length: int | None = Field(None, ge=0, le=MAX_LENGTH, description="in the model's tokens")
    max_length: int | None = Field(None, ge=0, le=MAX_LENGTH, description="in the model's tokens")
    length_penalty: float | None = None
    no_repeat_ngram_size: int | None = Field(None, ge=0)
    diversity: float | None = Field(None, ge=0)
    faithful: bool | None = Field(None, description="write only the document's numbers and names")
    sentences: int | None = Field(None, ge=0, le=MAX_SENTENCES, description="for a rewriter")
    rewrite: bool | None = Field(None, description="for a rewriter")
    rerank: bool | None = Field(None, description="for a rewriter")

    @model_validator(mode="before")
    @classmethod
    def _first_keys(cls, body: Any) -> Any:
        return dict(islice(body.items(), _MOST_KEYS)) if isinstance(body, dict) else body


class Problem(BaseModel):
    detail: str


class Health(BaseModel):
    status: Literal["ok", "busy"] = Field(description="busy if a large request would be refused")
    waiting: int = Field(description="texts in the queue")


class Limits(BaseModel):
    characters: int = MAX_CHARACTERS
    texts: int = MAX_TEXTS
    body_bytes: int = MAX_BODY_BYTES
    beam: int = MAX_BEAM
    length: int = MAX_LENGTH


class Model(BaseModel):
    name: str
    architecture: str
    parameters: int
    tokenizer: str
    reads_tokens: int | None = Field(description="null if it reads a whole document")
    has_pointer: bool = Field(description="without one there is no provenance")
    precision: str
    device: str
    search: dict[str, Any] = Field(description="its own value for each option")
    limits: Limits = Limits()
