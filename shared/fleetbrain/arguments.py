"""The types of the tools' arguments, with their limits. Agents read the descriptions, and pay for each word."""

from typing import Annotated, TypedDict

from pydantic import Field

from fleetbrain.core import limits

Query = Annotated[str, Field(max_length=limits.QUERY_CHARS)]
Question = Annotated[str, Field(max_length=limits.QUESTION_CHARS)]
Limit = Annotated[int, Field(ge=1, le=limits.RESULTS)]
Offset = Annotated[int, Field(ge=0)]
Count = Annotated[int, Field(ge=1)]
Threshold = Annotated[float, Field(ge=0, le=1)]
Depth = Annotated[int, Field(ge=1, le=10)]
Label = Annotated[str, Field(max_length=limits.LABEL_CHARS)]
Address = Annotated[str, Field(max_length=limits.URL_CHARS)]
Tags = list[str] | str


class Scoping(TypedDict, total=False):
    """The filters, but for the two that `search_by_category` takes by name."""

    tags: Tags | None
    collection: Label | None
    path_prefix: Address | None
    library: Label | None
    source_ship: Label | None
    agent_id: Label | None
    touched_by: Label | None
    since: Label | None
    until: Label | None
    metadata: dict[str, str | int | float | bool] | None
    include_inactive: bool


class FilterArguments(Scoping, total=False):
    category: Label | None
    subcategory: Label | None


class Changes(TypedDict, total=False):
    """Omitted keeps a field; None clears it."""

    title: Label | None
    content: str
    category: Label | None
    subcategory: Label | None
    tags: Tags | None
    lifecycle: Label | None
    expires_at: Label | None
    review_after: Label | None
    source_url: Address | None
    answers: Question | None
    append: str
    find: str
    replace: str
