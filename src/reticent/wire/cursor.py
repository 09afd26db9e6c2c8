"""Read a binary message from its start to its end, never past it."""

from reticent.errors import MessageError


class Cursor:
    def __init__(self, data: bytes, name: str) -> None:
        """`name` begins the sentence of an error."""
        self._data, self.name, self.position = data, name, 0

    @property
    def left(self) -> int:
        return len(self._data) - self.position

    def take(self, length: int) -> bytes:
        if length > self.left:
            raise MessageError(f"{self.name} is cut short.")
        self.position += length
        return self._data[self.position - length : self.position]

    def number(self, width: int) -> int:
        return int.from_bytes(self.take(width))

    def prefixed(self, width: int) -> bytes:
        return self.take(self.number(width))

    def rest(self) -> bytes:
        return self.take(self.left)

    def finish(self) -> None:
        if self.left:
            raise MessageError(f"{self.name} is too long.")


def prefixed(data: bytes, width: int) -> bytes:
    return len(data).to_bytes(width) + data
