"""Cursor paging, newest first. A deep page costs no more than the first."""

from typing import Literal, TypeVar

from django.db.models import Model, QuerySet
from django.http import HttpRequest
from pydantic import BaseModel, Field

from matching.standing import Standing, hits
from registry.web.context import absolute

Row = TypeVar("Row", bound=Model)


class Paging(BaseModel):
    cursor: int | None = Field(None, ge=0, lt=2**62, description="As given in `next`.")
    limit: int = Field(50, ge=1, le=500)


class SearchPaging(Paging):
    sort: Literal["best", "newest"] = Field("best", description="Without `q`, always the newest.")
    fold: bool = Field(False, description="Leave out near-duplicates of earlier dreams found.")


def page_of(rows: QuerySet[Row], paging: Paging) -> tuple[list[Row], int | None]:
    """The rows, and the cursor of the next page."""
    if paging.cursor is not None:
        rows = rows.filter(pk__lt=paging.cursor)
    found = list(rows.order_by("-pk")[: paging.limit + 1])
    return found[: paging.limit], found[-2].pk if len(found) > paging.limit else None


def page_of_hits(paging: Paging) -> tuple[list[Standing], int | None]:
    found = hits(paging.limit + 1, paging.cursor)
    last = found[-2].verdict if len(found) > paging.limit else None
    return found[: paging.limit], last.entry_id if last else None


def next_path(request: HttpRequest, cursor: int | None) -> str | None:
    if cursor is None:
        return None
    query = request.GET.copy()
    query["cursor"] = str(cursor)
    return f"{request.path}?{query.urlencode()}"


def next_url(request: HttpRequest, cursor: int | None) -> str | None:
    path = next_path(request, cursor)
    return path and absolute(path)
