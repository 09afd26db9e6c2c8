// The device as a site holds it: just the public calls, and none of them throws.

import type { Device } from "./device/device";
import { guarded } from "./errors";
import type * as Public from "./public";

const OWN = [
  "status",
  "sync",
  "setVariety",
  "record",
  "favourite",
  "rate",
  "dislike",
  "know",
  "forget",
  "pause",
  "ratings",
  "erase",
] as const;
const SHARERS = [
  "policy",
  "setPolicy",
  "preview",
  "send",
  "sendWhenReady",
  "shared",
  "withdraw",
  "budget",
  "export",
] as const;

type Calls<Name extends string> = Record<Name, (...given: unknown[]) => unknown>;

function forwarded<Name extends keyof Public.Device>(
  names: readonly Name[],
  target: () => Pick<Public.Device, Name> | Promise<Pick<Public.Device, Name>>,
): Pick<Public.Device, Name> {
  const call = (name: Name) =>
    guarded(async (...given: unknown[]) => ((await target()) as Calls<Name>)[name](...given));
  return Object.fromEntries(names.map((name) => [name, call(name)])) as Pick<Public.Device, Name>;
}

/** `device` fails at each call if the options were wrong. Every call awaits it, so that they keep their order. */
export function facade(device: () => Device): Public.Device {
  const recommend = guarded(async (n?: number, request?: Public.Request) => (await device()).recommend(n, request));
  return {
    ...forwarded(OWN, device),
    ...forwarded(SHARERS, () => device().sharer()),
    remember: guarded(async (on: boolean) => (await device()).remember(on)),
    share: guarded(async (on: boolean) => (await device()).share(on)),
    recommend: async (n, request) => (await recommend(n, request)) ?? [],
  };
}
