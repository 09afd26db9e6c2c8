"""Prio3 alone, with no HTTP, encryption or disk: reports that a server verifies a second, on one core and on all.

No package implements this draft, so the yardstick is the hashing that the draft demands of any implementation.
"""

import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

from common import print_heading, print_row
from Crypto.Hash import TurboSHAKE128

from prio3_reports import CTX, KEY, NONCE
from reticent.wire.prio3 import HELPER, LEADER, Prio3, Vector
from reticent.wire.prio3.verifier import added

SIZES = ((2_000, 16), (20_100, 64), (65_000, 256))  # cells and most ones
SECONDS = 2
CORES = os.cpu_count() or 1


def rate(work: Callable[[], object], threads: int = 1) -> str:
    def until_the_end(_: int) -> int:
        done = 0
        while time.perf_counter() < start + SECONDS:
            work()
            done += 1
        return done

    start = time.perf_counter()
    with ThreadPoolExecutor(threads) as pool:
        return f"{sum(pool.map(until_the_end, range(threads))) / (time.perf_counter() - start):,.0f}"


def server_work(prio3: Prio3, server: int) -> Callable[[], None]:
    """All that one server does for a report, from its bytes to the running sum."""
    public, inputs = prio3.shard(CTX, range(prio3.circuit.max_weight), NONCE)
    shares = [prio3.verify_init(KEY, CTX, n, NONCE, public, inputs[n])[1] for n in (LEADER, HELPER)]
    total = Vector.zeros(prio3.circuit.length)

    def work() -> None:
        nonlocal total
        state, shares[server] = prio3.verify_init(KEY, CTX, server, NONCE, public, inputs[server])
        total = added(total, prio3.verify_next(state, prio3.verifier_shares_to_message(CTX, shares)))

    return work


def report_servers(length: int, max_weight: int) -> None:
    prio3 = Prio3(length, max_weight)
    works = [server_work(prio3, server) for server in (LEADER, HELPER)]
    size = prio3.input_share_size(LEADER)
    hashing = rate(lambda: TurboSHAKE128.new(data=TurboSHAKE128.new().read(size)).read(32))
    print_row(
        f"{length:,}", f"{max_weight:,}", *(rate(work, threads) for threads in (1, CORES) for work in works), hashing
    )


def main() -> None:
    threaded = (f"{server}, {CORES} threads" for server in ("Leader", "Helper"))
    print_heading("Cells", "Most ones", "Leader, a second", "Helper", *threaded, "The helper's hashing alone")
    for size in SIZES:
        report_servers(*size)


if __name__ == "__main__":
    main()
