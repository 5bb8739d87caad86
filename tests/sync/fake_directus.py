"""Directus's `GET /items/<collection>`, refusing what the real one refuses."""

import json
from urllib.parse import parse_qsl, urlsplit

TOKEN = "a-static-token"


class FakeDirectus:
    def __init__(self, collections, *, limit_max=None, silent_cap=None):
        self.collections = collections
        self.limit_max = limit_max
        self.silent_cap = silent_cap
        self.before_request = lambda number: None
        """May change the data, or return a reply to send instead."""
        self._requests = 0

    def __call__(self, request):
        self._requests += 1
        address = urlsplit(request.path)
        query, items = dict(parse_qsl(address.query)), self.collections.get(address.path.removeprefix("/items/"))
        if injected := self.before_request(self._requests):
            return injected
        if (header := request.headers.get("Authorization")) and header != f"Bearer {TOKEN}":
            return error(401, "INVALID_CREDENTIALS", f"Invalid user credentials: {header}")
        limit = int(query.get("limit", 100))
        if self.limit_max and limit > self.limit_max:
            return error(
                400, "INVALID_QUERY", f'Invalid query. "limit" must be less than or equal to {self.limit_max}.'
            )
        if items is None or not header:
            return error(403, "FORBIDDEN", "You don't have permission to access this.")
        if isinstance(items, dict):
            return 200, {}, json.dumps({"data": items})
        try:
            chosen = [item for item in items if passes(item, json.loads(query.get("filter", "{}")))]
            chosen.sort(key=lambda item: item[query["sort"]])
        except TypeError:
            return error(
                400, "INVALID_QUERY", 'Invalid query. This field type does not contain the "_gt" filter operator.'
            )
        except KeyError:
            return error(403, "FORBIDDEN", "You don't have permission to access that field, or it does not exist.")
        deep = json.loads(query.get("deep", "{}"))
        page = chosen[int(query.get("offset", 0)) :][: min(limit, self.silent_cap or limit)]
        return 200, {}, json.dumps({"data": [expanded(item, query["fields"].split(","), deep) for item in page]})


def error(status, code, message, **headers):
    return status, headers, json.dumps({"errors": [{"message": message, "extensions": {"code": code}}]})


def passes(item, rule):
    if "_and" in rule:
        return all(passes(item, each) for each in rule["_and"])
    tests = {"_eq": lambda value, wanted: value == wanted, "_gt": lambda value, wanted: value - wanted > 0}
    return all(tests[name](item[field], wanted) for field, test in rule.items() for name, wanted in test.items())


def expanded(item, fields, deep):
    """A relation comes back as its key unless one of its fields is asked for. A related list is cut at 100."""
    item = {
        name: value[:100] if isinstance(value, list) and deep.get(name, {}).get("_limit") != -1 else value
        for name, value in item.items()
    }
    asked = {field.partition(".")[0] for field in fields}
    return {
        name: value["id"] if isinstance(value, dict) and name not in asked else value for name, value in item.items()
    }
