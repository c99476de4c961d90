"""One node of a test cluster: the head if no address is given. It runs until it is killed.

`ray start` will not add a node while Ray is held to loopback, so this makes the calls of Ray's own
`cluster_utils`.
"""

import signal
import socket
import sys

from ray._private.node import Node
from ray._private.parameter import RayParams

assert [name for _, name in socket.if_nameindex()] == ["lo"], "use tests/support/isolated"
head = {"num_cpus": 0, "gcs_server_port": 6379, "include_dashboard": False}
role = {"num_cpus": 1, "gcs_address": sys.argv[1]} if sys.argv[1:] else head
parameters = RayParams(
    **role,
    object_store_memory=256 << 20,
    min_worker_port=0,
    max_worker_port=0,
    dashboard_agent_listen_port=None,
    include_log_monitor=False,
    no_monitor=True,
)
node = Node(parameters, head=role is head, shutdown_at_exit=False, spawn_reaper=False)
print("started", flush=True)
signal.pause()
