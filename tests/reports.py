"""Reports and tokens made by hand, for tests that need many, or ones that no honest device would make."""

import secrets

from prio3_reports import shard_unchecked
from reticent.privacy.obfuscation import Dice
from reticent.wire.epoch_settings import CHALLENGE, settings_in
from reticent.wire.report import Reports
from reticent.wire.tokens import client, headers, work


def report_of(manifest, likes=(), *, values=None, nonce=None):
    """`values` gives any number for any cell, with a proof made as an honest device would."""
    reports, nonce = Reports(manifest.settings), nonce or secrets.token_bytes(16)
    second_key = bytes.fromhex(manifest.second.share_key)
    if values is not None:
        return reports.sealed(nonce, *shard_unchecked(reports.prio3, reports.context, values, nonce), second_key)
    return reports.make(reports.split.cells.ones(likes, {}, Dice(secrets.token_bytes(8)).roll), nonce, second_key)


def upload(server, report, epoch=None, **options):
    path = f"/v1/epochs/{epoch or server.manifest.epoch.number}/reports"
    return server.http.post(path, content=report if isinstance(report, bytes) else report.encode(), **options)


def token_request(server):
    """The request, its state, and the header with its proof of work."""
    tokens = settings_in(server.manifest).tokens
    request, state = client.blind(CHALLENGE, tokens.token_key)
    return request, state, {work.WORK_HEADER: work.solve(request, tokens.work_bits or 0)}


def token_from(server):
    request, state, paid = token_request(server)
    return client.finalise(state, server.http.post("/v1/tokens", content=request, headers=paid).content)


def showing(token):
    return {"Authorization": headers.write_authorization(token)}
