"""A Ray cluster of two nodes that stays on this machine.

`run_isolated` starts a script in the Python that has Ray, and that script calls `two_nodes`.
"""

import contextlib
import fcntl
import os
import socket
import struct
import subprocess
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PYTHON = ROOT / ".venv/ray/bin/python"
#: Only a loopback interface, and processes that all end with the script.
ISOLATE = ["unshare", "--map-root-user", "--net", "--uts", "--pid", "--mount-proc", "--kill-child"]

_SIOCSIFFLAGS, _IFF_UP = 0x8914, 1


def run_isolated(*arguments, **options):
    """Runs `python` with `arguments`. The rest is as in `subprocess.run`."""
    # Ray's sockets are below this folder, and their paths are limited to 107 bytes.
    with tempfile.TemporaryDirectory(prefix="ray", dir="/tmp") as home:
        # Without this file Ray asks the cloud providers' metadata services where it runs, even
        # with usage statistics off.
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        environment = {
            **os.environ,
            "HOME": home,
            "RAY_TMPDIR": home,
            "RAY_USAGE_STATS_ENABLED": "0",
            # Ray takes the loopback address, and does not look for a route to the internet.
            "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
            "RES_OPTIONS": "attempts:0",  # No name is sent to a DNS server.
            "PYTHONPATH": f"{ROOT / 'python'}:{ROOT / 'tests'}",
        }
        return subprocess.run([*ISOLATE, PYTHON, *arguments], env=environment, **options)


@contextlib.contextmanager
def two_nodes(cpus_each=1):
    """Connects this process to a new cluster."""
    assert os.getpid() == 1, "only for a script of `run_isolated`"
    with socket.socket() as control:
        fcntl.ioctl(control, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))
    socket.sethostname("localhost")  # The machine's name may not lead to loopback.

    import ray
    from ray.cluster_utils import Cluster

    cluster = Cluster()
    try:
        node = {"num_cpus": cpus_each, "node_ip_address": "127.0.0.1", "include_dashboard": False}
        cluster.add_node(**node)
        cluster.add_node(**node)
        ray.init(address=cluster.address)
        yield
    finally:
        ray.shutdown()
        cluster.shutdown()
