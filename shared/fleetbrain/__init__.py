"""One shared memory for a fleet of AI agents.

The names in `__all__` are the whole public library; every submodule is internal. They load on first use, which keeps
the command-line tools quick to start.
"""

TYPE_CHECKING = False  # Importing `typing` for it would cost `search-tool` a tenth of its time.
if TYPE_CHECKING:
    from fleetbrain.brain import Brain
    from fleetbrain.core.errors import (
        BrainError,
        Conflict,
        Forbidden,
        Invalid,
        NotFound,
        RateLimited,
        TooLarge,
        Unauthorized,
        Unavailable,
    )
    from fleetbrain.research import Answer, brain_first
    from fleetbrain.results import (
        Accepted,
        Bridge,
        Claim,
        Connections,
        Deleted,
        Edge,
        Entry,
        Feedback,
        Gap,
        GraphStats,
        Hit,
        Hub,
        Identity,
        Ingested,
        Neighbour,
        Released,
        Review,
        Route,
        Similar,
        Stats,
        Usage,
        UsageCounts,
        Verdict,
        Version,
    )

__version__ = "1.1.0"
__all__ = [
    "Accepted",
    "Answer",
    "Brain",
    "BrainError",
    "Bridge",
    "Claim",
    "Conflict",
    "Connections",
    "Deleted",
    "Edge",
    "Entry",
    "Feedback",
    "Forbidden",
    "Gap",
    "GraphStats",
    "Hit",
    "Hub",
    "Identity",
    "Ingested",
    "Invalid",
    "Neighbour",
    "NotFound",
    "RateLimited",
    "Released",
    "Review",
    "Route",
    "Similar",
    "Stats",
    "TooLarge",
    "Unauthorized",
    "Unavailable",
    "Usage",
    "UsageCounts",
    "Verdict",
    "Version",
    "brain_first",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in __all__:
            for module in ("core.errors", "results", "brain", "research"):
                if found := getattr(import_module(f"fleetbrain.{module}"), name, None):
                    return found
        raise AttributeError(f"module 'fleetbrain' has no attribute {name!r}")
