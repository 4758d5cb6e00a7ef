"""Starts a private Ray, or joins a cluster."""

import logging
import os
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from unittest.mock import patch

from ..data.errors import LampeaeError

LOCAL = "local"
_LOOPBACK = ("localhost:", "127.", "[::1]:")
# Without the second, a thread that outlives the run would start a Ray with the default settings.
_SWITCHED_OFF = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_AUTO_CONNECT": "0"}


@contextmanager
def private() -> Iterator[None]:
    """Have the Ray nodes that start inside listen on loopback only, and contact no other host."""
    # This is Ray's own mode for laptops. Otherwise it listens on the interface that leads to a public address.
    with patch.dict(os.environ, _SWITCHED_OFF, RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0"):
        from ray._private import node, ray_constants

        # Without a dashboard, the API server runs only for usage statistics. It queries the clouds' metadata addresses
        # even when those are off, and no option keeps it from starting.
        with patch.object(ray_constants, "ENABLE_RAY_CLUSTER", False), patch.object(node.Node, "start_api_server"):
            yield


@contextmanager
def connected(address: str, workers: int | None) -> Iterator[None]:
    """Be a driver of the cluster at `address`, or of a new one if that is `LOCAL`. Ray prints to standard error."""
    is_near = address == LOCAL or address.startswith(_LOOPBACK)
    with private() if is_near else patch.dict(os.environ, _SWITCHED_OFF), redirect_stdout(sys.stderr):
        import ray

        own = {"include_dashboard": False, "num_cpus": workers} if address == LOCAL else {}
        on_termination = signal.getsignal(signal.SIGTERM)
        try:
            try:
                ray.init(address, logging_level=logging.ERROR, log_to_driver=False, **own)
            except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
                advice = "" if address == LOCAL else ". Run this command on one of the cluster's nodes"
                raise LampeaeError(f"cannot use Ray at {address!r}: {str(error).rstrip('.')}{advice}") from None
            # Ray has put its own handler in the place of ours.
            signal.signal(signal.SIGTERM, on_termination)
            yield
        finally:
            ray.shutdown()
