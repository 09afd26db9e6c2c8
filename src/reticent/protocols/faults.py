"""Bad messages, and whose they were."""

from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import DecodeError, Struct, msgpack

from reticent.errors import MessageError


class Fault(Struct, frozen=True, array_like=True):
    party: str
    what: str
    why: str

    def __str__(self) -> str:
        return f"The {self.what} from {self.party} was refused: {self.why}."


def read[Kind](packed: bytes, kind: type[Kind]) -> Kind:
    try:
        return msgpack.decode(packed, type=kind)
    except DecodeError, UnicodeDecodeError, RecursionError:
        raise MessageError("it is malformed") from None


@contextmanager
def blaming(party: str, what: str, faults: list[Fault] | None = None) -> Iterator[None]:
    """Around the reading of one message. A bad one is noted among the `faults`; without them, it ends the run."""
    try:
        yield
    except MessageError as error:
        fault = Fault(party, what, str(error))
        if faults is None:
            raise MessageError(str(fault)) from None
        faults.append(fault)
