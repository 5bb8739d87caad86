"""One key's calls leave room for another's. `benchmarks/fairness.py` has the times."""

import asyncio
import socket
import sys
import threading
from types import SimpleNamespace

from fleetbrain import Invalid, RateLimited
from fleetbrain.auth import rates
from fleetbrain.core.entry import Caller
from fleetbrain.graph import connections
from fleetbrain.server import lanes
from fleetbrain.server.call import Call
from fleetbrain.server.lanes import Lanes
from tests.auth.site import Site
from tests.helpers import agent, serving


def test_a_flood_waits_in_its_own_lane_and_calls_that_hung_up_are_not_run(local, monkeypatch):
    monkeypatch.setattr(lanes, "MOST_WAITING", 5)
    shared, stuck, ran = Lanes(), threading.Event(), []

    def call(key_id, lane, work, hung_up=False):
        async def gone():
            return hung_up

        made = Call(local, Caller("a", "s", key_id=key_id), lanes=shared, hung_up=gone)
        return asyncio.create_task(made.in_lane(lane, work))

    async def flood():
        first = call("rogue", "report", stuck.wait)
        waiting = [call("rogue", "report", lambda at=at: ran.append(at), hung_up=at != 3) for at in range(7)]
        assert await call("other", "report", lambda: "served") == "served"
        assert ran == []
        stuck.set()
        return await asyncio.gather(first, *waiting, return_exceptions=True)

    outcomes = [type(each) for each in asyncio.run(flood())[1:]]
    assert (outcomes, ran) == ([Invalid, Invalid, Invalid, type(None), Invalid, RateLimited, RateLimited], [3])


def test_reports_share_one_graph_until_the_next_write(local, monkeypatch):
    brain, built, network = agent(local, "ada"), [], connections.Network
    monkeypatch.setattr(connections, "Network", lambda *given: built.append(1) or network(*given))
    brain.ingest_fragment("One.")
    for limit in (1, 2, 3):
        brain.analyze_graph("bridges", limit=limit)
    assert (brain.analyze_graph().total_nodes, len(built)) == (1, 1)
    brain.ingest_fragment("Two.")
    assert brain.analyze_graph().total_nodes == 2


def test_a_rate_gives_429_and_our_client_waits_as_it_is_told(local, monkeypatch):
    site, clock = Site(local), [0.0]
    monkeypatch.setattr(rates, "time", SimpleNamespace(monotonic=lambda: sum(clock)))
    monkeypatch.setattr("tenacity.nap.time.sleep", clock.append)
    key = site.key("ada", rate=3)
    replies = [site.post(key, "/v1/whoami") for _ in range(4)]
    assert [each.status_code for each in replies] == [200, 200, 200, 429]
    assert replies[-1].headers["Retry-After"] == "20"
    assert site.post(site.key("bo", rate=3), "/v1/whoami").status_code == 200
    assert (site.brain(key).whoami().agent_id, clock) == ("ada", [0, 20])


def test_stalled_sockets_are_closed(path):
    impatient = "from fleetbrain.server import stalls; stalls.PATIENCE_SECONDS = 0.5; import fleetbrain.__main__"
    head = "POST {} HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\nContent-Length: 99\r\n\r\n{{"
    with serving(path, command=(sys.executable, "-c", impatient)) as server:
        for sent in ("", "POST /v1/get_st", head.format("/v1/get_stats"), head.format("/mcp")):
            with socket.create_connection(("127.0.0.1", int(server.url.rpartition(":")[2])), timeout=10) as stalled:
                stalled.sendall(sent.encode())
                assert stalled.recv(100) == b""
