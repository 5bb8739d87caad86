"""A real single-node OpenSearch with the k-NN plugin. Only its `lucene` engine works: Faiss is native, and absent."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from tests.stack import install
from tests.stack.process import answers, base_environment, free_port, hand_over, running, scratch_folder

# In place of the stock options, which log into the install. Tuned to start quickly, so not for benchmarks.
JVM_OPTIONS = """
-Xms512m
-Xmx512m
-XX:+UseSerialGC
-XX:TieredStopAtLevel=1
-XX:-AlwaysPreTouch
-Djava.io.tmpdir=${OPENSEARCH_TMPDIR}
-javaagent:agent/opensearch-agent.jar
--add-opens=java.base/java.nio=ALL-UNNAMED
"""


@contextmanager
def opensearch(log_file: Path | None = None) -> Iterator[str]:
    """Start an empty OpenSearch and yield its URL."""
    prefix = install.opensearch()
    home = prefix / "libexec/opensearch"
    port = free_port()
    url = f"http://127.0.0.1:{port}"
    with scratch_folder("opensearch") as folder:
        config = shutil.copytree(home / "config", folder / "config")
        (config / "jvm.options").write_text(JVM_OPTIONS)
        hand_over(folder)
        env = base_environment(folder) | {
            "OPENSEARCH_JAVA_HOME": str(prefix / "lib/jvm"),
            "OPENSEARCH_PATH_CONF": str(config),
            "OPENSEARCH_TMPDIR": str(folder),
        }
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": 0,
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
        }
        command = [str(home / "bin/opensearch"), *(f"-E{name}={value}" for name, value in settings.items())]
        with running(command, env=env, cwd=folder, log_file=log_file, unprivileged=True) as process:
            health = f"{url}/_cluster/health?wait_for_status=green&timeout=2s"
            process.wait_until(lambda: answers(health), "OpenSearch to turn green", timeout=240)
            yield url
