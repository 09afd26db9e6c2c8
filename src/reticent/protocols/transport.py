"""Run parties to the end: in this process, or in several that talk over loopback.

Between processes every message passes through a switch in this one, as MessagePack. The switch also sees when all are
waiting, so a run ends, or times out, in the same way however busy the machine is. A process gets its parties' inputs
and hands back their results by a pipe of its own, which no party can use.
"""

import multiprocessing
import socket
import traceback
from collections.abc import Sequence
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass
from multiprocessing.connection import Connection, wait
from queue import SimpleQueue
from threading import Thread
from time import perf_counter
from typing import Any

from msgspec import Struct, msgpack

from reticent.errors import ReticentError
from reticent.parallel import WORKERS, one_blas_thread
from reticent.protocols.parties import Host, Link, Message, Party, Transcript

__all__ = ["Link", "Message", "Party", "Run", "Transcript", "run"]


@dataclass(frozen=True, repr=False)
class Run:
    results: dict[str, Any]
    """What each party returned. One that was left waiting has no entry."""
    transcripts: dict[str, Transcript]
    seconds: float


class _Post(Struct, tag=0, array_like=True):
    message: Message


class _Idle(Struct, tag=1, array_like=True):
    handled: int
    """How many frames the host has read. If the switch has written more, the host is at work again."""
    patience: int | None


class _Silence(Struct, tag=2, array_like=True):
    patience: int | None
    """Who gives up. With nobody to do so, the run is over."""


_decode = msgpack.Decoder(_Post | _Idle | _Silence).decode


def run(parties: Sequence[Party], *, processes: bool = False, keep: bool = False) -> Run:
    """`keep` records the messages themselves, besides their sizes. What is sent to an absent party is lost."""
    started = perf_counter()
    if len({party.name for party in parties}) < len(parties):
        raise ValueError("Two parties have one name.")
    results, transcripts = _apart(parties, keep) if processes else _together(parties, keep)
    return Run(results, {party.name: transcripts[party.name] for party in parties}, perf_counter() - started)


type _Ending = tuple[dict[str, Any], dict[str, Transcript]]


def _together(parties: Sequence[Party], keep: bool) -> _Ending:
    with closing(Host(parties, keep, forward=lambda _: None)) as host:
        while (patience := host.play()) is not None:
            host.time_out(patience)
    return host.results, host.transcripts


def _apart(parties: Sequence[Party], keep: bool) -> _Ending:
    crowd = [party for party in parties if party.crowd]
    groups = [[party] for party in parties if not party.crowd] + [crowd[n::WORKERS] for n in range(WORKERS)]
    context = multiprocessing.get_context("spawn")
    pipes: dict[Connection, Connection] = {}
    routes: dict[str, Connection] = {}
    with ExitStack() as stack:
        for group in filter(None, groups):
            (near, far), (pipe, their_pipe) = _loopback(), context.Pipe()
            process = context.Process(target=_host, args=(far, their_pipe))
            with far, their_pipe:
                process.start()
            stack.callback(process.join)
            stack.callback(process.kill)
            pipes[stack.enter_context(near)] = stack.enter_context(pipe)
            routes |= {party.name: near for party in group}
        try:
            for near, pipe in pipes.items():  # only now, so that the processes start side by side
                pipe.send(([party for party in parties if routes[party.name] is near], keep))
            failed = _switch(routes)
            endings = [pipes[near].recv() for near in ([failed] if failed else pipes)]
        except EOFError, ConnectionError:
            raise ReticentError("A party's process ended early. It may have run out of memory.") from None
    if failed:
        raise endings[0]
    results, transcripts = ({name: part for ending in endings for name, part in ending[n].items()} for n in (0, 1))
    return results, transcripts


def _loopback() -> tuple[Connection, Connection]:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        far = socket.create_connection(listener.getsockname())
        while (accepted := listener.accept())[1] != far.getsockname():  # some other program's connection
            accepted[0].close()
    for end in (accepted[0], far):
        end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    return Connection(accepted[0].detach()), Connection(far.detach())


def _switch(routes: dict[str, Connection]) -> Connection | None:
    """Carry messages until the run is over. Gives the line of a host that failed."""
    written = dict.fromkeys(routes.values(), 0)
    idle: dict[Connection, int | None] = {}

    def write(line: Connection, frame: bytes) -> None:
        written[line] += 1
        idle.pop(line, None)
        with suppress(ConnectionError):  # its failure shows when the line is read
            line.send_bytes(frame)

    while True:
        for line in wait(list(written)):
            assert isinstance(line, Connection)
            try:
                frame = line.recv_bytes()
            except EOFError, ConnectionError:
                return line
            match _decode(frame):
                case _Post(message) if message.recipient in routes:
                    write(routes[message.recipient], frame)
                case _Idle(handled, patience) if handled == written[line]:
                    idle[line] = patience
        if len(idle) == len(written):
            least = min((patience for patience in idle.values() if patience is not None), default=None)
            for line in written:
                write(line, msgpack.encode(_Silence(least)))
            if least is None:
                return None


def _host(line: Connection, pipe: Connection) -> None:
    with suppress(KeyboardInterrupt, EOFError, ConnectionError):  # whoever started it has gone, or will say so
        parties, keep = pipe.recv()
        try:
            with one_blas_thread():
                ending: _Ending | Exception = _play(line, parties, keep)
        except Exception as error:
            error.add_note(traceback.format_exc())
            ending = error
            with socket.fromfd(line.fileno(), socket.AF_INET, socket.SOCK_STREAM) as end:
                end.shutdown(socket.SHUT_WR)
        pipe.send(ending)


def _play(line: Connection, parties: Sequence[Party], keep: bool) -> _Ending:
    frames: SimpleQueue[bytes] = SimpleQueue()

    def drain() -> None:
        """Always reading, or the switch could block on this host while this host blocks on the switch."""
        with suppress(EOFError, OSError):
            while True:
                frames.put(line.recv_bytes())
        frames.put(msgpack.encode(_Silence(None)))

    Thread(target=drain, daemon=True).start()
    with closing(Host(parties, keep, lambda message: line.send_bytes(msgpack.encode(_Post(message))))) as host:
        handled = 0
        while True:
            line.send_bytes(msgpack.encode(_Idle(handled, host.play())))
            for _ in range(max(frames.qsize(), 1)):
                handled += 1
                match _decode(frames.get()):
                    case _Post(message):
                        host.deliver(message)
                    case _Silence(None):
                        return host.results, host.transcripts
                    case _Silence(int(patience)):
                        host.time_out(patience)
