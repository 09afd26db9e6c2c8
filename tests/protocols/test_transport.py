import os

import pytest

from protocols.players import adder, echo, faulty, impatient, talker
from reticent.errors import DataError
from reticent.protocols.transport import Party, run


@pytest.mark.parametrize("processes", [False, True])
def test_parties_exchange_bytes_and_give_up_on_the_absent_in_order_of_patience(processes):
    readers = [Party(f"reader {n}", talker, bytes([n]) * 300_000, crowd=True) for n in range(6)]
    others = [Party("server", adder), Party("watcher", impatient, crowd=True), Party("echo", echo, crowd=True)]
    done = run([*readers, *others], processes=processes, keep=True)
    assert [done.results[reader.name] for reader in readers] == [b"15"] * 6
    assert done.results["watcher"] == (b"late", None)
    assert "echo" not in done.results
    assert (done.results["server"] != os.getpid()) == processes
    server, reader = done.transcripts["server"], done.transcripts["reader 2"]
    assert (server.received, reader.sent, reader.received, reader.role) == (1_800_000, 300_000, 2, "reader")
    assert reader.messages == [("server", "reader 2", "total", b"15")]


def test_only_sizes_are_kept_unless_asked():
    server = run([Party("reader", talker, b"abc"), Party("server", adder)]).transcripts["server"]
    assert (server.received, server.messages) == (3, [])


def test_nothing_but_bytes_is_sent():
    with pytest.raises(TypeError, match="only bytes"):
        run([Party("reader", talker, [1, 2])])


def test_a_failure_in_another_process_is_raised_here():
    with pytest.raises(DataError, match="broken"):
        run([Party("server", faulty)], processes=True)
