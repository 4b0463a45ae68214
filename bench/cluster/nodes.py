"""A Ray cluster on loopback, whose nodes claim to have cards."""

import contextlib
import logging
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

# Ray reads these as it is imported. Without the second it looks for the machine's outer address.
os.environ["RAY_USAGE_STATS_ENABLED"] = "0"
os.environ["RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER"] = "0"

from ray._private.node import Node  # noqa: E402
from ray.cluster_utils import Cluster  # noqa: E402

# It would say at length that CANN cannot name the cards.
logging.getLogger("ray._private.accelerators.npu").disabled = True

_SETTINGS = {
    # A stopped node is missed in seconds.
    "health_check_initial_delay_ms": 0,
    "health_check_period_ms": 500,
    "health_check_failure_threshold": 6,
    # Or on a busy machine the shards would hardly run.
    "worker_niceness": 0,
}


class LocalCluster:
    def __init__(self, cards: int) -> None:
        self._cluster = Cluster()
        # Even with statistics and the dashboard off, this server asks for cloud metadata.
        with mock.patch.object(Node, "start_api_server"):
            self.add_node(cards, no_monitor=True, _system_config=_SETTINGS)

    def add_node(self, cards: int, **settings: Any) -> Any:
        return self._cluster.add_node(
            node_ip_address="127.0.0.1",
            num_cpus=max(cards, 1),
            # Ray looks for each kind of accelerator that it is not told about.
            resources={"NPU": cards, "TPU": 0},
            include_dashboard=False,
            **settings,
        )

    def stop_node(self, node: Any) -> None:
        """As a power cut would."""
        self._cluster.remove_node(node, allow_graceful=False)

    def start_driver(self, folder: Path, *words: object) -> subprocess.Popen[str]:
        driver = [sys.executable, "-m", "opsieve.cluster", "--address", self._cluster.address]
        return subprocess.Popen(
            [*driver, *map(str, words)],
            cwd=folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )

    def close(self) -> None:
        self._cluster.shutdown()


@contextlib.contextmanager
def local_cluster(cards: int) -> Iterator[LocalCluster]:
    """It starts with one node, which is also the driver's."""
    # The paths of Ray's sockets must be short.
    with (
        tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as folder,
        mock.patch.dict(os.environ, RAY_TMPDIR=folder),
        contextlib.closing(LocalCluster(cards)) as cluster,
    ):
        yield cluster
