"""Keeps a reply within its size limit, as the wire will carry it."""

from fleetbrain.core import limits

_FRAME_BYTES = 2_048  # what a reply needs around its results


def wire_size(json: str) -> int:
    """MCP sends a result's JSON as a string inside JSON, which is the largest that it gets."""
    return len(json.encode()) + json.count('"') + json.count("\\")


def fitting(text: str, room: int) -> str:
    """As much of the start of `text` as takes `room` bytes in a reply."""
    while text and (size := wire_size(limits.dump_json(text))) > room:
        text = text[: max(0, min(len(text) - 1, len(text) * room // size))]
    return text


def room_beside(json: str) -> int:
    return limits.REPLY_BYTES - _FRAME_BYTES - wire_size(json)
