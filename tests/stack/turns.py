"""Runs several actors one call at a time, in an order that a seed decides, and kills or freezes them between calls."""

import random
import threading
from collections.abc import Callable, Iterable
from typing import Any

import opensearchpy
import pytest
from botocore.httpsession import URLLib3Session

from tests.stack.faults import Killed


class Actor(threading.Thread):
    def __init__(self, work: Callable[[], object], paused: threading.Semaphore) -> None:
        super().__init__(daemon=True)
        self.work = work
        self.may_go = threading.Semaphore(0)
        self.killed = False
        self.done = False
        self.error: BaseException | None = None
        self.frozen_for = 0
        self._paused = paused

    def run(self) -> None:
        self.may_go.acquire()
        try:
            self.work()
        except Killed:
            pass
        except BaseException as error:
            self.error = error
        self.done = True
        self._paused.release()

    def pause(self) -> None:
        if not self.killed:
            self._paused.release()
            self.may_go.acquire()
        if self.killed:
            raise Killed


class OneAtATime:
    """In a thread pool's place, so that each call belongs to its actor."""

    def __init__(self, _threads: int) -> None:
        self.map = map

    def __enter__(self) -> "OneAtATime":
        return self

    def __exit__(self, *_: object) -> None:
        pass


class Turns:
    """An actor pauses before each call to S3, SQS or OpenSearch."""

    def __init__(self, monkeypatch: pytest.MonkeyPatch, chance: random.Random) -> None:
        self.kills = 0
        self._chance = chance
        monkeypatch.setattr("fleetbrain.core.parallel.ThreadPoolExecutor", OneAtATime)
        for owner, name in ((URLLib3Session, "send"), (opensearchpy.Urllib3HttpConnection, "perform_request")):
            monkeypatch.setattr(owner, name, _pausing(getattr(owner, name)))

    def play(self, works: Iterable[Callable[[], object]], *, kill_rate: float) -> None:
        paused = threading.Semaphore(0)
        actors = [Actor(work, paused) for work in works]
        for actor in actors:
            actor.start()
        while living := [each for each in actors if not each.done]:
            for each in living:
                each.frozen_for -= 1
            actor = self._chance.choice([each for each in living if each.frozen_for <= 0] or living)
            actor.killed = self._chance.random() < kill_rate
            self.kills += actor.killed
            if self._chance.random() < 0.05:
                actor.frozen_for = self._chance.randrange(10, 120)
            actor.may_go.release()
            assert paused.acquire(timeout=60), "an actor waits for something other than its turn"
        if errors := [each.error for each in actors if each.error]:
            raise errors[0]


def _pausing(call: Callable[..., Any]) -> Callable[..., Any]:
    def paused(*arguments: Any, **named: Any) -> Any:
        if isinstance(actor := threading.current_thread(), Actor):
            actor.pause()
        return call(*arguments, **named)

    return paused
