"""The cloud's index on a local OpenSearch: its ranking against the embedded one's, and its speed.

Candidates come from OpenSearch, through the cloud's own queries. Records come from a file: no figure includes S3.
"""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, nullcontext
from unittest import mock

from benchmarks.brains import CALLER, CachedEmbedder, labelled_brain, open_services, stored_chunks
from benchmarks.datasets import Corpus, load_sets
from benchmarks.latency import all_chunks, recall, shown, warm_times
from benchmarks.metrics import mean, ndcg
from benchmarks.report import options, print_machine, table
from benchmarks.scale import Replay, brain_of, questions
from fleetbrain import Brain
from fleetbrain.backends.aws import schema
from fleetbrain.backends.aws.clients import Clients
from fleetbrain.backends.aws.engine import Engine
from fleetbrain.backends.aws.opensearch import Action
from fleetbrain.backends.aws.searcher import Searcher
from fleetbrain.backends.aws.statistics import StatisticsCache
from fleetbrain.core.filters import Filters
from fleetbrain.core.ports import Body, CandidateQuery, Candidates
from fleetbrain.services import Services
from tests.stack import opensearch as stack

_PATIENCE = 120
# The tests' own options favour a quick start over a quick search.
_JVM_OPTIONS = """
-Xms2g
-Xmx2g
-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}
-javaagent:agent/opensearch-agent.jar
--add-opens=java.base/java.nio=ALL-UNNAMED
--add-modules=jdk.incubator.vector
"""


def main() -> None:
    parser = options(__doc__)
    parser.add_argument("--endpoint", help="a running OpenSearch without a login; indexes are kept for the next run")
    parser.add_argument("--chunks", type=int, nargs="*", default=[10_000, 100_000])
    parser.add_argument("--speed-only", action="store_true")
    parser.add_argument("--compressed", action="store_true", help="index one bit a dimension, as Serverless does")
    given = parser.parse_args()
    embedder, asked = Replay(given.work), questions(given.data)
    with nullcontext(given.endpoint) if given.endpoint else local_server() as url:
        engine, rows = Engine(Clients(), url, "none"), []
        engine.serverless = given.compressed
        for name, corpora in {} if given.speed_only else load_sets(given.data).items():
            embedded, cloud = [], []
            for corpus in corpora:
                with closing(labelled_brain(corpus, CachedEmbedder(given.work), given.work)) as services:
                    embedded += _ndcg(services, corpus)
                    with served_by(engine, corpus.name, services):
                        cloud += _ndcg(services, corpus)
            rows.append([name, mean(embedded), mean(cloud), f"{mean(cloud) - mean(embedded):+.4f}"])
        table(["nDCG@10", "embedded", "OpenSearch", "difference"], rows)
        for text in asked:
            embedder.query_vector(text)
        print_machine()
        rows = []
        for size in given.chunks:
            path = brain_of(size, given.data, given.work)
            with closing(open_services(path, embedder)) as services, served_by(engine, path.stem, services):
                brain = Brain(services, CALLER)
                [times] = warm_times([brain.search_brain], asked)
                rows.append([f"{size:,}", *shown(times), recall(brain, all_chunks(services), asked, embedder)])
        table(["chunks in OpenSearch", "p50 ms", "p95 ms", "share of the exact top ten"], rows)


@contextmanager
def local_server() -> Iterator[str]:
    with mock.patch.object(stack, "JVM_OPTIONS", _JVM_OPTIONS), stack.opensearch() as url:
        yield url


@contextmanager
def served_by(engine: Engine, name: str, services: Services) -> Iterator[None]:
    """Copy the brain's index to OpenSearch, unless an earlier run did, and fetch candidates from there."""
    index, counts = f"fleetbrain-benchmark-{name.lower()}-{engine.oversampling}", services.index.counts(Filters())
    if index not in engine.names(index):
        definition = schema.definition(len(services.indexer.embedder().embed_query(name)), "1x")
        # Serverless chooses its own engine. A local install may lack the default one, which is native code.
        definition["mappings"]["properties"]["vector"]["method"] = {"name": "hnsw", "engine": "lucene"}
        engine.call("PUT", f"/{index}", definition, _deadline())
    if engine.call("GET", f"/{index}/_count", None, _deadline())["count"] < counts.entries + counts.chunks:
        actions = (action for each in stored_chunks(services) for action in schema.actions(*each, 0))
        engine.write(index, map(_compressed, actions) if engine.serverless else actions)
        engine.await_writes(index)

    statistics = StatisticsCache()

    def candidates(wanted: CandidateQuery) -> Candidates:
        def search(body: Body) -> Body:
            if engine.serverless and (knn := body["query"].get("knn")):
                knn["vector"]["vector"] = _signs(knn["vector"]["vector"])
            return engine.search(index, body, _deadline())

        return Searcher(search, wanted, [], statistics, engine.oversampling).candidates()

    with mock.patch.object(services.index, "candidates", candidates):
        yield


def _compressed(action: Action) -> Action:
    """Compression needs Faiss, which a local install lacks. So Lucene is given what is left of each vector."""
    if action.document and "vector" in action.document:
        action.document["vector"] = _signs(action.document["vector"])
    return action


def _signs(vector: list[float]) -> list[float]:
    return [1.0 if each > 0 else -1.0 for each in vector]


def _deadline() -> float:
    return time.monotonic() + _PATIENCE


def _ndcg(services: Services, corpus: Corpus) -> list[float]:
    search = Brain(services, CALLER).search_brain
    return [ndcg([hit.id for hit in search(text, threshold=0)], relevant) for text, relevant in corpus.questions]


if __name__ == "__main__":
    main()
