// One token, fetched by privacypass-ts. It prints the value of the Authorization header that spends it.
//
//   node privacy-pass.mjs ISSUER_URL WWW_AUTHENTICATE [--header "Name: value"]...

import { parseArgs } from "node:util";
import {
  AuthorizationHeader,
  PRIVATE_TOKEN_ISSUER_DIRECTORY,
  publicVerif,
  sendTokenRequest,
  WWWAuthenticateHeader,
} from "@cloudflare/privacypass-ts";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: { header: { type: "string", multiple: true, default: [] } },
});
const [issuerUrl, wwwAuthenticate] = positionals;
const [{ challenge, tokenKey }] = WWWAuthenticateHeader.parse(wwwAuthenticate);

// The package's own look-up speaks only HTTPS.
const directoryUrl = new URL(PRIVATE_TOKEN_ISSUER_DIRECTORY, issuerUrl);
const reply = await fetch(directoryUrl);
if (!reply.ok) throw new Error(`${directoryUrl} answered ${reply.status}: ${await reply.text()}`);
const directory = await reply.json();
if (!directory["token-keys"].some((entry) => Buffer.from(entry["token-key"], "base64url").equals(tokenKey))) {
  throw new Error("The challenge names a key that the issuer's directory lacks.");
}

const client = new publicVerif.Client(publicVerif.BlindRSAMode.PSS);
const request = await client.createTokenRequest(challenge, tokenKey);
const headers = new Headers(values.header.map((line) => line.split(/:(.*)/, 2)));
const response = await sendTokenRequest(
  request.serialize(),
  new URL(directory["issuer-request-uri"], directoryUrl),
  headers,
);
console.log(new AuthorizationHeader(await client.finalize(client.deserializeTokenResponse(response))).toString());
