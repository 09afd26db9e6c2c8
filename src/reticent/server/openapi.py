"""The OpenAPI description. Its schemas come from the same types that check requests and make replies."""

from typing import Annotated, Any

import msgspec

from reticent.server.catalogs import Item
from reticent.server.statement import STATEMENT_PATH
from reticent.server.status import Status
from reticent.wire import ohttp
from reticent.wire.contribution import UPLOAD_PATH, Message, Refusal
from reticent.wire.epoch_settings import OPEN_EPOCH_PATH, TOKEN_PATH
from reticent.wire.publication import MODEL_PATH
from reticent.wire.report import REPORT_PATH
from reticent.wire.tokens import messages
from reticent.wire.tokens.directory import DIRECTORY_PATH, DIRECTORY_TYPE


class Rollback(msgspec.Struct, forbid_unknown_fields=True):
    release: Annotated[int, msgspec.Meta(ge=1)] | None = None


class Republished(msgspec.Struct):
    version: int
    key: str
    notes: list[str]


_TOKEN: list[dict[str, list[str]]] = [{"token": []}]
_JSON = "application/json"


def description(version: str) -> dict[str, Any]:
    types = (Message, Refusal, list[Item], Rollback, Republished, Status)
    schemas, components = msgspec.json.schema_components(types, ref_template="#/components/schemas/{name}")
    message, refusal, items, rollback, republished, status = ({_JSON: {"schema": schema}} for schema in schemas)

    def operation(
        summary: str, content: dict[str, Any] | None, refusals: dict[int, str], **more: Any
    ) -> dict[str, Any]:
        success = (
            {"200": {"description": "Done", "content": content}} if content else {"204": {"description": "Stored"}}
        )
        others = {str(code): {"description": why, "content": refusal} for code, why in refusals.items()}
        return {"summary": summary, "responses": success | others, **more}

    any_json = {_JSON: {"schema": {"type": "object"}}}
    files = {kind: {"schema": {"type": "string"}} for kind in ("text/csv", "application/xml")}
    failing = {503: "The database or the disk is failing, or the server is busy"}
    guarded = {401: "The token is missing or wrong"} | failing
    bad_body = {400: "The body is not valid", 408: "The body came too slowly", 413: "The body is too large"}
    epoch = {"name": "epoch", "in": "path", "required": True, "schema": {"type": "integer", "minimum": 1}}
    confirm: dict[str, Any] = {"name": "confirm", "in": "query", "schema": {"type": "boolean"}}
    confirm["description"] = "Take a catalogue that is much smaller than the last, and has next to none of its items"

    of_uploads = bad_body | failing | {401: "The Privacy Pass token is missing or not valid", 403: "It is spent"}
    of_uploads |= {404: "No such epoch", 409: "Late, overtaken, or for the other channel", 429: "Too many uploads"}
    not_offered = {404: "The open epoch does not offer it"}

    def binary(kind: str) -> dict[str, Any]:
        return {"required": True, "content": {kind: {"schema": {"type": "string", "format": "binary"}}}}

    report = operation(
        "Store a contribution to the split channel. Under one nonce, only the first counts",
        None,
        of_uploads,
        parameters=[epoch],
        requestBody=binary("application/octet-stream"),
    )
    token = operation(
        "Sign a request for a token (RFC 9578)",
        {messages.RESPONSE_TYPE: {}},
        bad_body | failing | not_offered | {403: "No work or login", 422: "Not for this epoch's key", 429: "Too many"},
        requestBody=binary(messages.REQUEST_TYPE),
    )
    gateway = operation(
        "An upload by oblivious HTTP (RFC 9458)",
        {ohttp.RESPONSE_TYPE: {}},
        bad_body | failing | not_offered | {415: "Another type", 422: "Not for this epoch's key", 429: "Too many"},
        requestBody=binary(ohttp.REQUEST_TYPE),
    )
    model = operation("The signed file, the same for everyone", {"application/octet-stream": {}}, {})
    model["responses"]["304"] = {"description": "It is still the one named by If-None-Match"}
    upload = operation(
        "Store, replace or withdraw a contribution. The same request again changes nothing",
        None,
        of_uploads,
        description="A device sends `after`, which tells of the order of its reads, only while the published model has "
        "`follows`. It is stored and destroyed with the ratings. A pair counts only if both its items are in them.",
        parameters=[epoch],
        requestBody={"required": True, "content": message},
    )
    catalog = operation(
        "Replace the catalogue, and republish. Items from polled feeds stay beside it",
        republished,
        guarded | bad_body,
        parameters=[confirm],
        requestBody={"required": True, "content": items | files},
        security=_TOKEN,
    )
    roll_back = operation(
        "Republish an earlier release, by default the one before that which is published",
        republished,
        guarded | bad_body,
        requestBody={"content": rollback},
        security=_TOKEN,
    )
    return {
        "openapi": "3.1.0",
        "info": {"title": "Reticent", "version": version},
        "paths": {
            MODEL_PATH: {"get": model},
            UPLOAD_PATH: {"post": upload},
            REPORT_PATH: {"post": report},
            OPEN_EPOCH_PATH: {"get": operation("The open epoch's number, and the file's version", any_json, {})},
            TOKEN_PATH: {"post": token},
            DIRECTORY_PATH: {"get": operation("The key for tokens", {DIRECTORY_TYPE: {}}, not_offered)},
            ohttp.GATEWAY_PATH: {
                "get": operation("The gateway's key", {ohttp.KEYS_TYPE: {}}, not_offered),
                "post": gateway,
            },
            STATEMENT_PATH: {"get": operation("The privacy statement", any_json, {})},
            "/health": {"get": operation("Whether this replica can reach its database", any_json, failing)},
            "/metrics": {"get": operation("For Prometheus; exact counts need the token", {"text/plain": {}}, guarded)},
            "/dashboard": {"get": operation("The operator's page", {"text/html": {}}, guarded, security=_TOKEN)},
            "/v1/admin/status": {"get": operation("The dashboard's figures", status, guarded, security=_TOKEN)},
            "/v1/admin/catalog": {"put": catalog},
            "/v1/admin/rollback": {"post": roll_back},
            "/v1/admin/drop": {
                "post": operation("Give up the epochs that have no total yet", republished, guarded, security=_TOKEN)
            },
            "/v1/admin/keys": {"post": operation("Rotate the signing key", republished, guarded, security=_TOKEN)},
        },
        "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
    }
