"""The token that lets one contribution into an epoch. It is fetched ahead, so that its time says little."""

from dataclasses import dataclass, replace

from reticent.device.protection import Quiet
from reticent.device.store import Shelf
from reticent.errors import MessageError, ServerError
from reticent.wire.epoch_settings import CHALLENGE, Tokens


@dataclass(frozen=True, repr=False)
class Pass:
    """It is stored before it is asked for: a login gives one token only, but answers the same request again."""

    key: str
    request: bytes
    state: bytes
    token: bytes | None = None


def pass_for(shelf: Shelf, tokens: Tokens | None) -> Pass | None:
    held = shelf.get(Pass)
    return held if held and tokens and held.key == tokens.key else None


def begin(shelf: Shelf, tokens: Tokens) -> Pass:
    from reticent.wire.tokens.client import blind

    if (held := pass_for(shelf, tokens)) is None:
        try:
            shelf.put(held := Pass(tokens.key, *blind(CHALLENGE, tokens.token_key)))
        except MessageError as error:
            raise ServerError(str(error)) from None
    return held


def finish(shelf: Shelf, asked: Pass, response: bytes, now: float) -> None:
    from reticent.wire.tokens.client import finalise

    if shelf.get(Pass) != asked:  # erased or overtaken meanwhile
        return
    try:
        token = finalise(asked.state, response)
    except MessageError:
        raise ServerError("The answer to the request for a token is not one. Is the reader logged in?") from None
    shelf.put(replace(asked, request=b"", state=b"", token=token))
    Quiet.begin(shelf.db, now)
