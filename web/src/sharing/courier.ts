// Gets a contribution to the server by the way that the epoch asks for. Mirrors device/courier.py.

import { type Bytes, decoded, encoded, unhex } from "../bytes";
import { request, secure } from "../device/network";
import type { Outgoing } from "../device/state";
import { fail } from "../errors";
import type { Options } from "../public";
import { lengthOf } from "./cells";
import { type Channel, type Gateway, secondedDigest, type Tokens } from "./channel";
import { run, secrecy } from "./jobs";
import { contributionOf } from "./message";

const SMALLEST_PADDED = 4096;
const UPLOAD_MS = 120_000;

/** All that sending takes, as of one moment. */
export interface Parcel {
  outgoing: Outgoing;
  channel: Channel;
  token?: Bytes;
}

type Reply = [status: number, body: Uint8Array];

const post = (address: string, body: Bytes | string, init: RequestInit = {}): Promise<Reply> =>
  request(address, { method: "POST", body, redirect: "error", signal: AbortSignal.timeout(UPLOAD_MS), ...init });

const refused = (status: number) => fail("server", `The server answered with status ${status}.`);

export class Courier {
  constructor(
    readonly server: string,
    readonly options: Options,
  ) {}

  /** True once it is stored. False if the epoch has closed, and so this request changed nothing. */
  async send({ outgoing, channel, token }: Parcel, keepalive = false): Promise<boolean> {
    const path = `/v1/epochs/${+outgoing.epoch.number}/${outgoing.ones ? "reports" : "contributions"}`;
    const body = outgoing.ones ? await this.#report(outgoing, channel) : contributionOf(outgoing).body;
    const headers: [string, string][] = token ? [["Authorization", (await secrecy()).authorization(token)]] : [];
    // With no header, another origin takes it without a preflight.
    const [status, reply] = await (channel.gateway
      ? this.#throughRelay(channel.gateway, "POST", path, headers, body, keepalive)
      : post(this.server + path, body, { headers, keepalive }));
    const isLate = status === 409 && JSON.parse(decoded(reply as Bytes)).error === "late";
    return status === 204 || (!isLate && refused(status));
  }

  /** Asked through the relay, since a request straight before an upload would show where that came from. */
  async isStillOpen({ gateway, manifest }: Channel): Promise<boolean> {
    const asked = gateway && this.#throughRelay(gateway, "GET", "/v1/epochs/open", [], "");
    const epoch = asked?.then(([, body]) => JSON.parse(decoded(body as Bytes)).epoch);
    return (await epoch?.catch(() => 0)) === manifest.epoch.number;
  }

  /** The site's login is the one place where cookies go. It signs blindly, and sees no contribution. */
  async askForToken(blinded: Bytes, { work_bits }: Tokens): Promise<Uint8Array> {
    const { TOKEN_TYPE, WORK_HEADER } = await secrecy();
    const { tokenUrl } = this.options;
    const headers: Record<string, string> = { "Content-Type": TOKEN_TYPE };
    if (!tokenUrl) {
      const bits = work_bits ?? fail("terms", "This site gives tokens only through its login. See data-token-url.");
      headers[WORK_HEADER] = await run(this.#mayUseWorker, "solve", blinded, bits);
    }
    const [status, body] = await (tokenUrl
      ? post(secure(tokenUrl), blinded, { headers, credentials: "include" })
      : post(`${this.server}/v1/tokens`, blinded, { headers }));
    if (tokenUrl && [401, 403, 429].includes(status)) fail("terms", "The site's login gives this reader no token.");
    return status === 200 ? body : refused(status);
  }

  /** A server elsewhere must not be able to send this browser's requests to its own machine. */
  relayFor({ relay }: Gateway): string {
    const isLocal = (address: string) => /^(127[.\d]+|\[::1]|(.+\.)?localhost)$/.test(new URL(address).hostname);
    if (!this.options.relay && isLocal(relay) && !isLocal(this.server))
      fail("terms", "The site's relay may not be used.");
    return secure(this.options.relay || relay);
  }

  get #mayUseWorker(): boolean {
    return this.options.worker !== "off";
  }

  async #report({ id, ones }: Outgoing, { manifest, split }: Channel): Promise<Bytes> {
    const { cells, first_key: firstKey } = split!;
    const keys = { digest: await secondedDigest(manifest), firstKey, secondKey: manifest.second!.share_key };
    const recipe = { ...keys, length: lengthOf(cells), maxOnes: cells.max_ones };
    return run(
      this.#mayUseWorker,
      "report",
      recipe,
      ones!.map(([cell]) => cell),
      unhex(id),
    );
  }

  async #throughRelay(
    gateway: Gateway,
    method: string,
    path: string,
    headers: [string, string][],
    content: Bytes | string,
    keepalive = false,
  ): Promise<Reply> {
    const { encodeRequest, encapsulate, decodeResponse, OBLIVIOUS_TYPE } = await secrecy();
    const body = typeof content === "string" ? encoded(content) : content;
    // A report's size is the same for all. Any other's would tell the relay how much was read.
    const size = typeof content === "string" ? Math.max(2 ** (33 - Math.clz32(body.length)), SMALLEST_PADDED) : 0;
    const inner = encodeRequest({ method, scheme: "https", authority: "", path, headers, body }, size);
    const { message, open } = await encapsulate({ id: gateway.key_id, publicKey: unhex(gateway.key) }, inner);
    const init = { headers: { "Content-Type": OBLIVIOUS_TYPE }, keepalive };
    const [status, sealed] = await post(this.relayFor(gateway), message, init);
    // Any other status is the relay's word, which can never pass for the server's.
    const answer = status === 200 ? decodeResponse(await open(sealed)) : refused(status);
    return [answer.status, answer.body];
  }
}
