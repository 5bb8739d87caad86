"""Settings that belong to a brain, so that every agent and server of a fleet sees the same."""

from dataclasses import dataclass

from fleetbrain.core.documents import amend
from fleetbrain.core.entry import CATEGORIES
from fleetbrain.core.errors import Invalid, NoBrain, shown
from fleetbrain.core.formats import known_fields
from fleetbrain.core.ports import Body, Store

KEY = "settings"


@dataclass(frozen=True)
class Settings:
    categories: tuple[str, ...] = ()
    """In addition to the built-in ones."""
    mask_secrets: bool = True
    record_gaps: bool = True
    auto_classify: bool = False
    edge_cosine: float = 0.65
    edges_per_note: int = 5

    @classmethod
    def load(cls, store: Store) -> "Settings":
        try:
            body, _ = store.get(KEY) or ({}, None)
        except NoBrain:
            return cls()
        return cls._of(body)

    @classmethod
    def change(cls, store: Store, changes: Body) -> "Settings":
        if changes:
            store.create()
        return cls._of(amend(store, KEY, lambda body: body | changes))

    @classmethod
    def _of(cls, body: Body) -> "Settings":
        return cls(**{**known_fields(cls, body), "categories": tuple(body.get("categories", ()))})

    @property
    def all_categories(self) -> tuple[str, ...]:
        return CATEGORIES + self.categories

    def check_category(self, category: str | None) -> None:
        if category and category not in self.all_categories:
            raise Invalid(
                f"unknown category {shown(category)}; use one of {', '.join(self.all_categories)}, "
                "or add it with `fleetbrain settings --categories`"
            )
