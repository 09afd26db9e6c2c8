// What a change to the history does to the open contribution. Mirrors device/outbox.py.

import type { Outgoing, Profile } from "./state";

/** A revision would show which items were no decoys, so a randomised contribution goes whole. */
export function takeOut(outgoing: Outgoing, gone: string[]): void {
  const { reads, ratings, after, corrected, localEpsilon } = outgoing;
  if (!gone.some((item) => ratings.has(item) || reads.includes(item) || corrected.includes(item))) return;
  const stays = (item: string) => !localEpsilon && !gone.includes(item);
  // Each item that goes hands on what came before it.
  const standing = (item?: string): string | undefined => (!item || stays(item) ? item : standing(after.get(item)));
  const pairs = [...after.keys()].filter(stays).map((item) => [item, standing(after.get(item))]);
  Object.assign(outgoing, {
    reads: reads.filter(stays),
    ratings: new Map([...ratings].filter(([item]) => stays(item))),
    after: new Map(pairs.filter((pair): pair is [string, string] => !!pair[1])),
    corrected: corrected.filter((item) => !gone.includes(item)),
    localEpsilon: undefined,
    ones: outgoing.ones && [],
    isEdited: true,
  });
}

export const isSettled = (outgoing: Outgoing): boolean => outgoing.status === "stored" && !outgoing.isEdited;

export function forget(profile: Profile, items: string[]): void {
  profile.spent = profile.spent.filter((item) => !items.includes(item));
  if (profile.outgoing) takeOut(profile.outgoing, items);
}

/** Like `forget`, except that what the server has stored needs no revision. */
export function expire(profile: Profile, items: string[]): void {
  const { outgoing } = profile;
  const settled = outgoing && isSettled(outgoing) && { localEpsilon: outgoing.localEpsilon, isEdited: false };
  forget(profile, items);
  if (settled) Object.assign(outgoing, settled);
}
