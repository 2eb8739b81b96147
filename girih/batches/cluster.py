"""An executor on a Dask cluster. Dask schedules, and runs again what a lost worker had."""

import importlib
import logging
from collections.abc import Iterator
from concurrent.futures import CancelledError, Executor
from contextlib import ExitStack, contextmanager

from girih.errors import InputError

_WAIT_SECONDS = 20


@contextmanager
def connected(address: str) -> Iterator[tuple[Executor, int]]:
    """The executor of the scheduler at an address, and how many tasks its workers run at once."""
    try:
        distributed = importlib.import_module("distributed")
    except ImportError:
        raise InputError('a cluster needs Dask: pip install "girih[cluster]"') from None
    logging.getLogger("distributed").setLevel(logging.CRITICAL)  # it logs what it also raises
    with ExitStack() as stack:
        try:
            distributed.comm.get_address_host_port(address)  # without one, Dask starts a cluster
            client = distributed.Client(address, timeout=_WAIT_SECONDS, set_as_default=False)
            stack.enter_context(client).wait_for_workers(1, timeout=_WAIT_SECONDS)
        except (OSError, ValueError) as error:
            raise InputError(f"cannot use the cluster at {address}: {error}") from None
        try:
            yield client.get_executor(pure=False), sum(client.nthreads().values())
        except (CancelledError, distributed.KilledWorker, distributed.client.ClosedClientError):
            raise InputError(
                f"the cluster at {address} has lost the work; run the same command to go on"
            ) from None
