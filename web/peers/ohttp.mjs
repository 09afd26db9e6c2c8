// One request through an oblivious relay, made by ohttp-js. It prints the inner status, and then the inner body.
//
//   node ohttp.mjs KEYS_URL RELAY_URL TARGET_URL [--method M] [--header "Name: value"]... [--body FILE]

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
// The package does not export the class that reads a key configuration.
import { ClientConstructor } from "../node_modules/ohttp-js/esm/src/ohttp.js";

const { positionals, values } = parseArgs({
  allowPositionals: true,
  options: {
    method: { type: "string" },
    header: { type: "string", multiple: true, default: [] },
    body: { type: "string" },
  },
});
const [keysUrl, relayUrl, targetUrl] = positionals;

async function succeeding(...request) {
  const reply = await fetch(...request);
  if (!reply.ok) throw new Error(`${reply.url} answered ${reply.status}: ${await reply.text()}`);
  return reply;
}

const keys = Buffer.from(await (await succeeding(keysUrl)).arrayBuffer());
const client = await new ClientConstructor().clientForConfig(new Uint8Array(keys.subarray(2, 2 + keys.readUint16BE())));
const exchange = await client.encapsulateRequest(
  new Request(targetUrl, {
    method: values.method ?? (values.body ? "POST" : "GET"),
    headers: values.header.map((line) => line.split(/:(.*)/, 2)),
    body: values.body && readFileSync(values.body),
  }),
);
const sealed = await succeeding(exchange.request.request(relayUrl));

// ohttp-js gives every response a body, which Node refuses for a status such as 204.
globalThis.Response = class extends Response {
  constructor(body, options) {
    super(body.length ? body : null, options);
  }
};
const response = await exchange.decapsulateResponse(sealed);
console.log(response.status);
process.stdout.write(new Uint8Array(await response.arrayBuffer()));
