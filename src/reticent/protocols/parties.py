"""Parties, the link through which each sends and receives bytes, and the turns they take in one process."""

from collections import defaultdict, deque
from collections.abc import Callable, Coroutine, Generator, Iterable
from dataclasses import dataclass, field
from time import thread_time
from types import coroutine
from typing import Any, NamedTuple


class Message(NamedTuple):
    sender: str
    recipient: str
    topic: str
    body: bytes

    def __repr__(self) -> str:
        """A body can be a history or a key."""
        return f"Message({self.sender!r}, {self.recipient!r}, {self.topic!r}, {len(self.body):,} bytes)"


@dataclass(repr=False)
class Transcript:
    """All that reached one party, whether or not it asked for it."""

    role: str
    messages: list[Message] = field(default_factory=list)
    """Empty if only sizes are kept."""
    sent: int = 0
    received: int = 0
    seconds: float = 0
    """Of the party's own thread on a processor."""


class Party:
    """`play(link, *inputs)` is a coroutine function of a module, and the inputs are all that the party knows at first.

    A name is a role, or a role and a number: "server", "reader 7". Those of a `crowd` may share a process.
    """

    def __init__(self, name: str, play: Callable[..., Coroutine[Any, Any, Any]], *inputs: Any, crowd: bool = False):
        self.name, self.play, self.inputs, self.crowd = name, play, inputs, crowd
        self.role = name.rstrip("0123456789").rstrip()


class Wait(NamedTuple):
    topic: str
    sender: str | None
    patience: int | None


class Link:
    """A private channel to every other party, on which nobody can send under another's name."""

    def __init__(self, name: str, transcript: Transcript, post: Callable[[Message], None]) -> None:
        self.name, self._transcript, self._post = name, transcript, post

    def send(self, recipient: str, topic: str, body: bytes) -> None:
        if not isinstance(body, bytes):
            raise TypeError("Parties exchange only bytes.")
        self._transcript.sent += len(body)
        self._post(Message(self.name, recipient, topic, body))

    async def receive(self, topic: str, sender: str | None = None) -> Message:
        """A party that still waits here when all have fallen silent ends without a result."""
        message = await _suspend(Wait(topic, sender, None))
        assert message is not None
        return message

    async def listen(self, topic: str, sender: str | None = None, *, patience: int = 0) -> Message | None:
        """With a time-out that needs no clock: when every party waits, those with the least patience get `None`."""
        return await _suspend(Wait(topic, sender, patience))


@coroutine
def _suspend(wait: Wait) -> Generator[Wait, Message | None, Message | None]:
    return (yield wait)


class Host:
    """Some parties in one process. What they send to any others goes to `forward`."""

    def __init__(self, parties: Iterable[Party], keep: bool, forward: Callable[[Message], None]) -> None:
        self.results: dict[str, Any] = {}
        self.transcripts: dict[str, Transcript] = {}
        self._keep, self._forward = keep, forward
        self._playing: dict[str, Coroutine[Wait, Message | None, Any]] = {}
        self._unread: defaultdict[tuple[str, str], deque[Message]] = defaultdict(deque)
        self._waiting: dict[str, Wait] = {}
        for party in parties:
            transcript = self.transcripts[party.name] = Transcript(party.role)
            self._playing[party.name] = party.play(Link(party.name, transcript, self.deliver), *party.inputs)
        self._ready: deque[tuple[str, Message | None]] = deque((name, None) for name in self._playing)

    def deliver(self, message: Message) -> None:
        name = message.recipient
        if (transcript := self.transcripts.get(name)) is None:
            return self._forward(message)
        transcript.received += len(message.body)
        if self._keep:
            transcript.messages.append(message)
        if (wait := self._waiting.get(name)) and wait.topic == message.topic and wait.sender in (None, message.sender):
            del self._waiting[name]
            self._ready.append((name, message))
        else:
            self._unread[name, message.topic].append(message)
        return None

    def play(self) -> int | None:
        """Until every party has ended or waits. Gives the least patience among them, if any would give up."""
        while self._ready:
            name, message = self._ready.popleft()
            started = thread_time()
            try:
                wait = self._playing[name].send(message)
            except StopIteration as end:
                self.results[name] = end.value
            else:
                if (message := self._take(name, wait)) is None:
                    self._waiting[name] = wait
                else:
                    self._ready.appendleft((name, message))
            self.transcripts[name].seconds += thread_time() - started
        return min((wait.patience for wait in self._waiting.values() if wait.patience is not None), default=None)

    def time_out(self, patience: int) -> None:
        for name in [name for name, wait in self._waiting.items() if wait.patience == patience]:
            del self._waiting[name]
            self._ready.append((name, None))

    def close(self) -> None:
        for playing in self._playing.values():
            playing.close()

    def _take(self, name: str, wait: Wait) -> Message | None:
        unread = self._unread[name, wait.topic]
        for place, message in enumerate(unread):
            if wait.sender in (None, message.sender):
                del unread[place]
                return message
        return None
