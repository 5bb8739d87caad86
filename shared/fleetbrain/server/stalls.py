"""Closes connections that stall. uvicorn only times out those that are idle after a reply."""

import asyncio
import time

from uvicorn.protocols.http.h11_impl import H11Protocol

PATIENCE_SECONDS = 15
"""For the whole of a request's head, and for any sign of life while its body or its reply is under way."""
_WHOLE_BODY_SECONDS = 300


class ImpatientProtocol(H11Protocol):
    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._waiting_since = self._heard_at = time.monotonic()
        self._unsent = 0
        self._watch()

    def data_received(self, data: bytes) -> None:
        self._heard_at = time.monotonic()
        super().data_received(data)

    def on_response_complete(self) -> None:
        self._waiting_since = self._heard_at = time.monotonic()
        super().on_response_complete()

    def _watch(self) -> None:
        now, unsent = time.monotonic(), self.transport.get_write_buffer_size()
        if self not in self.connections:
            return
        under_way = self.cycle and not self.cycle.response_complete
        if unsent != self._unsent or (under_way and not self.cycle.more_body and not unsent):  # It reads, or we work.
            self._waiting_since = self._heard_at = now
        self._unsent = unsent
        longest = _WHOLE_BODY_SECONDS if under_way else PATIENCE_SECONDS
        if now > self._heard_at + PATIENCE_SECONDS or now > self._waiting_since + longest:
            self.transport.abort()
        else:
            self.loop.call_later(PATIENCE_SECONDS / 5, self._watch)
