// Unless its caller says so, no request carries a cookie, a credential or the page's address.

import type { Bytes } from "../bytes";
import { fail } from "../errors";

const TIMEOUT_MS = 60_000;

/** Over plain HTTP, anyone on the way could change the model or read a contribution. */
export function secure(address: string): string {
  const url = new URL(address, document.baseURI);
  if (!isSecureContext || !/^https:|^http:..(127[.\d]+|\[::1]|(.+\.)?localhost)(:\d+)?$/.test(url.origin)) {
    fail("option", "The page and the model need HTTPS, or localhost.");
  }
  return url.href;
}

export async function request(address: string, init: RequestInit): Promise<[number, Bytes]> {
  try {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    const reply = await fetch(address, { signal, credentials: "omit", referrerPolicy: "no-referrer", ...init });
    return [reply.status, new Uint8Array(await reply.arrayBuffer())];
  } catch {
    fail("server", `Cannot reach ${address}. Is it up, and allowed by CORS and CSP?`);
  }
}

export async function download(address: string, uncached = false): Promise<Bytes> {
  const [status, body] = await request(address, { cache: uncached ? "no-cache" : "default" });
  return status === 200 ? body : fail("server", `${address} answered with status ${status}.`);
}

/** A part of the client that lies beside the script at `home`. */
export function load<Part>(bundle: string, home: string): Promise<Part> {
  return import(new URL(bundle, home).href).catch(() => fail("server", `Cannot load ${bundle}.`));
}
