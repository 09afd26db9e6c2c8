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
  const call = (name: Name, given: unknown[]) => {
    const make = (held: unknown) => (held as Calls<Name>)[name](...given);
    const found = target();
    return found instanceof Promise ? found.then(make) : make(found);
  };
  const entries = names.map((name) => [name, guarded((...given: unknown[]) => call(name, given))]);
  return Object.fromEntries(entries);
}

/** `device` fails at each call if the options were wrong. */
export function facade(device: () => Device): Public.Device {
  const recommend = guarded((n?: number, request?: Public.Request) => device().recommend(n, request));
  return {
    ...forwarded(OWN, device),
    ...forwarded(SHARERS, () => device().sharer()),
    remember: guarded((on: boolean) => device().remember(on)),
    share: guarded((on: boolean) => device().share(on)),
    recommend: async (n, request) => (await recommend(n, request)) ?? [],
  };
}
