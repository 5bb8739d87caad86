"""The person at the console."""

from typing import NamedTuple

from fleetbrain.core.entry import Caller
from fleetbrain.services import Services


class Viewer(NamedTuple):
    services: Services
    """The part of the brain that their key may read."""
    caller: Caller
