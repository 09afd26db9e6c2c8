// The device as a site holds it: just the public calls, and none of them throws.

import type { Device } from "./device/device";
import { guarded } from "./errors";
import type * as Public from "./public";

const OWN = ["status", "sync", "record", "ratings", "erase"] as const;
const EDITS = ["favourite", "rate", "dislike", "know", "forget", "pause", "setVariety"] as const;
const SHARERS = [
  "policy",
  "setPolicy",
  "preview",
  "send",
  "sendWhenReady",
  "shared",
  "withdraw",
  "acceptChannel",
  "budget",
  "export",
] as const;

type Name = keyof Public.Device;

const calling = (target: object, name: Name, given: unknown[]) =>
  (target as Record<Name, (...given: unknown[]) => unknown>)[name](...given);

const calls = <Some extends Name>(names: readonly Some[], call: (name: Some, given: unknown[]) => unknown) =>
  Object.fromEntries(names.map((name) => [name, guarded((...given: unknown[]) => call(name, given))])) as Pick<
    Public.Device,
    Some
  >;

/** `device` fails at each call if the options were wrong. */
export const facade = (device: () => Device): Public.Device => ({
  ...calls(OWN, (name, given) => calling(device(), name, given)),
  ...calls(EDITS, (name, given) => device().edit(name, given)),
  ...calls(SHARERS, async (name, given) => calling(await device().sharer(), name, given)),
  ...calls(["remember", "share"], (name, [on]) => calling(device(), name, [on])),
  recommend: async (n, request) => (await guarded(() => device().recommend(n, request))()) ?? [],
});
