"""`get_usage`."""

from collections import Counter, defaultdict

from fleetbrain import results
from fleetbrain.core.meter import PREFIX, VERDICTS
from fleetbrain.core.times import from_epoch, parse_bound
from fleetbrain.services import Services


def usage(services: Services, since: str) -> results.Usage:
    """In whole UTC days, from the one that `since` falls in."""
    first = PREFIX + from_epoch(parse_bound(since, "since"))[:10]
    services.meter.flush()
    keys = [key for key in services.store.keys(PREFIX) if key >= first]
    agents, days = defaultdict[str, Counter[str]](Counter), defaultdict[str, Counter[str]](Counter)
    for key, document in zip(keys, services.store.get_many(keys), strict=True):
        for row in document.body.values() if document else ():
            counts = {name: row.get(name, 0) for name in results.UsageCounts.model_fields}
            counts["asked"] = sum(counts[name] for name in VERDICTS)
            agents[row["agent_id"]].update(counts)
            days[key.removeprefix(PREFIX)].update(counts)
    return results.Usage(
        **{name: sum(day[name] for day in days.values()) for name in results.UsageCounts.model_fields},
        agents={name: results.UsageCounts(**counts) for name, counts in sorted(agents.items())},
        days={name: results.UsageCounts(**counts) for name, counts in days.items()},
    )
