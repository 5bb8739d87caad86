"""Reads every item of a Directus collection, or fails. It never takes a failed page for the end."""

import json
from collections.abc import Iterator
from typing import Any
from urllib.parse import quote

import httpx2
from tenacity import (
    RetryCallState,
    Retrying,
    retry_if_exception_type,
    retry_if_result,
    stop_after_attempt,
    wait_exponential,
)

from fleetbrain.core.errors import BrainError, Forbidden, Invalid, RateLimited, Unauthorized, Unavailable
from fleetbrain.sync.directus.config import CollectionConfig, DirectusConfig

Item = dict[str, Any]

_TRIES = 6
_FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 60
_PASSING = {429, 502, 503, 504}


class Directus:
    def __init__(self, config: DirectusConfig) -> None:
        self._config = config
        self._page_size = config.page_size
        # Redirects are not followed: the token goes to the configured address and no other.
        headers = {"Authorization": f"Bearer {config.token}"} if config.token else {}
        self._client = httpx2.Client(headers=headers, timeout=60)

    def close(self) -> None:
        self._client.close()

    def items(self, collection: CollectionConfig) -> Iterator[Item]:
        """A short page proves nothing, since a server may cap pages silently. Only an empty one ends the collection."""
        key = collection.primary_key
        seen: set[object] = set()
        after: int | None = None
        offset, overlaps, previous = 0, False, list[object]()
        while True:
            page = self._page(collection, after, offset)
            if isinstance(page, dict):
                # A singleton, whatever the paging parameters. Its key is null until it is saved.
                yield from [page] if page.get(key, "") is not None else []
                return
            keys = [item.get(key) for item in page]
            if not all(isinstance(each, str | int) for each in keys):
                raise Invalid(f'items of {collection.name!r} have no field {key!r}; name theirs as "primary_key"')
            if overlaps and (not keys or keys[0] not in seen):
                # Items before us were deleted, so others have slid past the offset. Go back for them.
                offset, overlaps, previous = max(offset - self._page_size, 0), offset > self._page_size, []
                continue
            if not keys or (overlaps and len(keys) == 1):
                return
            if keys == previous:
                raise Unavailable(f"Directus sent the same page of {collection.name!r} twice; check what is before it")
            yield from (item for item in page if item[key] not in seen)
            seen.update(keys)
            previous = list(keys)
            if isinstance(last := keys[-1], int):  # Only integer keys allow `_gt`, which no deletion can upset.
                after = last
            else:
                overlaps = len(keys) > 1
                offset += len(keys) - overlaps

    def _page(self, collection: CollectionConfig, after: int | None, offset: int) -> list[Item] | Item:
        related = sorted({name for names in collection.fields.values() for name in names if "." in name})
        conditions = [collection.filter] if collection.filter else []
        if after is not None:
            conditions.append({collection.primary_key: {"_gt": after}})
        query = {"fields": ",".join(["*", *related]), "sort": collection.primary_key, "offset": str(offset)}
        if related:  # Directus cuts each related list at 100 items unless it is told otherwise.
            query["deep"] = json.dumps(_unlimited(related))
        if conditions:
            query["filter"] = json.dumps({"_and": conditions} if len(conditions) > 1 else conditions[0])
        while True:
            response = self._get(collection.name, {**query, "limit": str(self._page_size)})
            if response.status_code != 400 or "limit" not in response.text or self._page_size == 1:
                break
            self._page_size //= 2  # QUERY_LIMIT_MAX refuses a larger page.
        match _json(response):
            case {"data": dict(item)} if response.is_success:
                return item
            case {"data": list(items)} if response.is_success and all(isinstance(item, dict) for item in items):
                return items
        raise self._failure(collection, response)

    def _get(self, name: str, query: dict[str, str]) -> httpx2.Response:
        retrying = Retrying(
            retry=retry_if_exception_type(httpx2.HTTPError) | retry_if_result(lambda it: it.status_code in _PASSING),
            stop=stop_after_attempt(_TRIES),
            wait=_pause,
            retry_error_callback=lambda state: state.outcome and state.outcome.result(),  # The last reply, or error.
        )
        try:
            return retrying(self._client.get, f"{self._config.url}/items/{quote(name, safe='')}", params=query)
        except (httpx2.HTTPError, httpx2.InvalidURL) as error:
            raise Unavailable(f"cannot reach {self._config.url}: {self._redacted(str(error))}") from None

    def _failure(self, collection: CollectionConfig, response: httpx2.Response) -> BrainError:
        match _json(response):
            case {"errors": [{"message": str(message)}, *_]}:
                said = " ".join(self._redacted(message).split())[:300]
            case _:
                said = "not a reply of Directus's"
        what = f"{self._config.url} answered {response.status_code} for {collection.name!r} ({said})"
        token = f"the token in {self._config.token_name}" + ("" if self._config.token else " (it is not set)")
        match response.status_code:
            case 401:
                return Unauthorized(f"{what}; check {token}")
            case 403:
                return Forbidden(f'{what}; check the collection\'s name, its "primary_key" and "fields", and {token}')
            case 429:
                return RateLimited(f"{what}; try again later")
            case status if status >= 500:
                return Unavailable(f"{what}; try again later")
        return Invalid(f'{what}; check "url" and "filter" in the config')

    def _redacted(self, text: str) -> str:
        return text.replace(self._config.token, "[token]") if self._config.token else text


def _pause(state: RetryCallState) -> float:
    asked = state.outcome.result().headers.get("Retry-After", "") if state.outcome and not state.outcome.failed else ""
    backoff = wait_exponential(_FIRST_PAUSE)(state)  # Retry-After is rounded, and can be 0.
    return max(backoff, min(int(asked), _LONGEST_PAUSE) if asked.isdecimal() else 0)


def _json(response: httpx2.Response) -> object:
    try:
        return response.json()
    except (ValueError, RecursionError):
        return None


def _unlimited(paths: list[str]) -> dict[str, Any]:
    """No limit on any relation along these dotted paths."""
    deep: dict[str, Any] = {}
    for path in paths:
        level = deep
        for relation in path.split(".")[:-1]:
            level = level.setdefault(relation, {"_limit": -1})
    return deep
