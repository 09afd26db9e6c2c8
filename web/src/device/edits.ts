// The reader's own word on their history. It goes with the feed and the panel, or is loaded when first called.

import { itemId, number, yesOrNo } from "../checks";
import type { Id } from "../public";
import { isLike } from "./interest";
import * as outbox from "./outbox";
import type { Reader } from "./reader";
import type { Event, Profile } from "./state";

const REPLACES = {
  favourite: ["favourite"],
  rating: ["rating", "dislike"],
  dislike: ["rating", "dislike", "favourite"],
};

/** Each gives the change for `Device.change` to make. */
export const favourite = (item: Id, on = true) => judge(itemId(item), "favourite", yesOrNo(on));
export const dislike = (item: Id) => judge(itemId(item), "dislike", true);

export const rate = (item: Id, stars: number | null) =>
  judge(itemId(item), "rating", stars !== null, stars === null ? {} : { stars: number("stars", stars, 1, 5) });

export const know =
  (item: Id, on = true) =>
  (reader: Reader) => {
    remove(reader, reader.publicId(itemId(item)), ["known"]);
    if (yesOrNo(on)) reader.record({ item: itemId(item), kind: "known", at: reader.now });
  };

export const forget = (item: Id) => (reader: Reader) => {
  const name = reader.publicId(itemId(item));
  remove(reader, name);
  outbox.forget(reader.profile, [itemId(item), name, ...spentAs(reader, name)]);
};

export const pause =
  (paused = true) =>
  ({ profile }: Reader) => {
    profile.paused = yesOrNo(paused);
  };

export const setVariety =
  (variety: number) =>
  ({ profile }: Reader) => {
    profile.variety = number("variety", variety, 0, 1);
  };

function judge(item: string, kind: keyof typeof REPLACES, isSet: boolean, more = {}) {
  return (reader: Reader) => {
    const { profile } = reader;
    const name = reader.publicId(item);
    const isHeld = reader.events().some((event) => event.item === name);
    remove(reader, name, REPLACES[kind]);
    if (isSet && (isHeld || !profile.paused)) reader.add({ item, kind, at: reader.now, ...more });
    if (!isHeld) return;
    const interest = reader.interests().get(name);
    if (!interest) outbox.forget(profile, spentAs(reader, name));
    else for (const spelling of spentAs(reader, name)) correct(profile, spelling, isLike(interest));
  };
}

/** The reader changed their verdict, so the rating that was sent should not stand. */
function correct({ outgoing }: Profile, item: string, isLiked: boolean): void {
  if (!outgoing?.reads.includes(item) || (outgoing.localEpsilon && isLiked)) return;
  const isRevisable = !outgoing.localEpsilon;
  outbox.takeOut(outgoing, [item]);
  if (isRevisable) outgoing.corrected.push(item);
}

function remove({ profile, publicId }: Reader, name: string, kinds?: string[]): void {
  const goes = ({ item, kind }: Event) => publicId(item) === name && (!kinds || kinds.includes(kind));
  profile.events = profile.events.filter((event) => !goes(event));
}

const spentAs = ({ profile, publicId }: Reader, name: string) =>
  profile.spent.filter((item) => publicId(item) === name);
