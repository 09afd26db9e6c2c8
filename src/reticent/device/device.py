"""A device as its user holds it."""

from reticent.device.calls.history import HistoryCalls
from reticent.device.calls.ranking import RankingCalls
from reticent.device.calls.sharing import SharingCalls


class Device(HistoryCalls, RankingCalls, SharingCalls):
    """One reader's history, kept in `folder`, and all that is done with it. Threads and processes may share a folder.

    Args:
        server: The address of `reticent serve`, or of a proxy in front of it.
        key: The server's public key. Without it, the device trusts the first one that it sees.
        second_key: The second server's public key. With it, the device shares only in the split channel, and only with
            that server. Without it, the device keeps to the first one that it sees.
        relay: An oblivious relay to upload through, in place of the one that the site names.
        token_url: Where the site's login hands out tokens, and `token_headers` what logs the reader in there.
        model: A model to rank with until the first `sync`, or with no server at all.
        profile: Keeps the histories and choices of those who share the device apart. They have one ledger.
        stereotypes: The site's guesses at what kinds of reader like, as docs/steering.md describes.
        opt_out: Whether Global Privacy Control or Do Not Track is on. By default, whether DO_NOT_TRACK is set.
        allow_http: Allow a server that is neither on this machine nor behind HTTPS.
        clock: Gives the time in Unix seconds.
    """
