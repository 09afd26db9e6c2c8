"""Devices share through a relay with two servers for minutes, while each of the three is stopped or killed in turn.

Every acknowledged contribution must be in its epoch's count. Memory is watched in a last stretch with no restart.
Run it as `PYTHONPATH=tests python benchmarks/soak.py [SECONDS_OF_RESTARTS [SECONDS_OF_CALM]]`.
"""

import itertools
import random
import re
import signal
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory

from common import print_heading, print_row

import reticent
from harness import ServerProcess, free_port, wait_for

IDS = [f"article-{number}" for number in range(100)]
SUMMED = ("published", "quiet")
DEVICES_AT_ONCE, SECONDS_BETWEEN_RESTARTS, MOST_GROWTH = 3, 8, 1.15


class Deployment:
    def __init__(self, folder: Path, running: ExitStack) -> None:
        (folder / "items.csv").write_text("\n".join(["item", *IDS]))
        ports = {name: free_port() for name in ("second", "relay", "first")}
        urls = {name: f"http://127.0.0.1:{port}" for name, port in ports.items()}
        options = {
            "second": "--role second --state second",
            "relay": f"--to {urls['first']}",
            "first": f"--catalog items.csv --sensitive none --work-bits 4 --epoch 20s --min-readers 0 --relay "
            f"{urls['relay']} --second-server {urls['second']} --second-secret second/keys/second-secret",
        }
        self.url, self.servers = urls["first"], {}
        for name, port in ports.items():
            command = "relay" if name == "relay" else "serve"
            server = ServerProcess(folder, *options[name].split(), "--port", port, command=command)
            self.servers[name] = running.enter_context(server)
        self.counted: dict[int, int] = {}

    def restart(self, name: str, how: signal.Signals) -> None:
        server = self.servers[name]
        server.process.send_signal(how)
        server.process.wait()
        server.__exit__()
        server.__enter__()

    def note_counts(self) -> int:
        """Gives the number of the open epoch."""
        epochs = self.servers["first"].status["epochs"]
        self.counted |= {each["number"]: each["contributions"] for each in epochs if each["state"] in SUMMED}
        return epochs[0]["number"]

    def megabytes(self) -> list[int]:
        """Without the pages of libraries, which a busy system takes back, and would so hide a leak."""
        statuses = (Path(f"/proc/{server.process.pid}/status").read_text() for server in self.servers.values())
        return [int(re.search(r"RssAnon:\s*(\d+)", status)[1]) // 1000 for status in statuses]


def share_until(stop: threading.Event, url: str) -> tuple[Counter[int], int]:
    """The acknowledged contributions of each epoch, and how many devices got no acknowledgement."""
    acknowledged, unsure = Counter(), 0
    while not stop.is_set():
        with TemporaryDirectory() as folder:
            device = reticent.Device(folder, url)
            for item in random.sample(IDS, 10):
                device.record(item, seconds=40)
            device.consent(True)
            while True:
                try:
                    sent = device.share()
                    break
                except reticent.ServerError, reticent.SharingError:
                    if stop.wait(0.3):
                        return acknowledged, unsure + 1
        if sent:
            acknowledged[sent.epoch] += 1
        else:
            unsure += 1
    return acknowledged, unsure


def main(restarting: float = 150, calm: float = 300) -> None:
    stop, restarts, memory = threading.Event(), Counter(), []
    with TemporaryDirectory() as folder, ExitStack() as running, ThreadPoolExecutor(DEVICES_AT_ONCE) as pool:
        site = Deployment(Path(folder), running)
        devices = [pool.submit(share_until, stop, site.url) for _ in range(DEVICES_AT_ONCE)]
        try:
            turns = itertools.cycle(itertools.product((signal.SIGKILL, signal.SIGTERM), site.servers))
            end = time.monotonic() + restarting
            while time.monotonic() < end:
                time.sleep(random.uniform(0.5, 1.5) * SECONDS_BETWEEN_RESTARTS)
                how, name = next(turns)
                site.restart(name, how)
                restarts[how.name] += 1
                site.note_counts()
            for _ in range(4):
                time.sleep(calm / 4)
                memory.append(site.megabytes())
                site.note_counts()
        finally:
            stop.set()
        results = [device.result() for device in devices]
        last = site.note_counts()
        wait_for(lambda: time.sleep(1) or (site.note_counts() and last in site.counted), 120)

    acknowledged, unsure = sum((each for each, _ in results), Counter()), sum(each for _, each in results)
    lost, extra = (acknowledged - Counter(site.counted)).total(), (Counter(site.counted) - acknowledged).total()
    print_heading("Epochs", *restarts, "Acknowledged", "Of those, lost", "Not acknowledged", "Counted beyond")
    print_row(len(site.counted), *restarts.values(), acknowledged.total(), lost, unsure, extra)
    print_heading("MB, by seconds since the last restart", *site.servers)
    for quarter, sizes in enumerate(memory, 1):
        print_row(f"{quarter * calm / 4:.0f}", *sizes)
    if lost or extra > unsure or not acknowledged:
        raise SystemExit("A contribution was lost or counted twice, or none was taken.")
    if any(late > MOST_GROWTH * early for early, late in zip(memory[1], memory[-1], strict=True)):
        raise SystemExit("A server's memory kept growing.")


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
