// What this device knows, for how long, and how it shapes the lists.

import { DAY } from "../device/state";
import type { Interest } from "../public";
import { starsOf } from "../sharing/sieve";
import { h, type View } from "../ui/view";
import { language } from "../words";
import { button, choice, described, list, menu, nameOf, note, type Scene, section, slider, toggle } from "./scene";

const USUAL_DAYS = [1, 7, 30, 90, 365];
const GUESSED = 0;

export function history(scene: Scene): View {
  const { device, sharer, reader, policy, say } = scene;
  const days = [...new Set([...USUAL_DAYS, policy.keep_days])].sort((one, other) => one - other);
  const lengths = days.map((count): [number, string] => [count, say("days", { count })]);
  // By the first read, so that a row stays put when it is rated.
  const all = [...reader.interests()].reverse();
  const reads = all.filter(([, { source }]) => source !== "disliked");
  const disliked = all.filter(([, { source }]) => source === "disliked");
  const hidden = [
    ...disliked.map(([item, { last }]) => [item, last, "hiddenAsDisliked", () => device.rate(item, null)] as const),
    ...[...reader.known()].map(([item, at]) => [item, at, "hiddenAsKnown", () => device.know(item, false)] as const),
  ].sort((one, other) => other[1] - one[1]);

  return section(
    scene,
    "knowsHeading",
    toggle(scene, "remember", reader.isStored ? "rememberOn" : "rememberOff", reader.isStored, (on) =>
      device.remember(on, true),
    ),
    toggle(scene, "pause", "pauseNote", reader.profile.paused, (on) => device.pause(on)),
    choice(
      scene,
      "keepFor",
      menu(scene, lengths, policy.keep_days, (keep_days) => sharer.setPolicy({ keep_days })),
    ),
    !reads.length && note(say("noReads")),
    list(scene, "reads", reads, ([item, interest]) => read(scene, item, interest)),
    hidden.length > 0 && h("h4", {}, say("hiddenHeading")),
    list(scene, "hidden", hidden, ([item, at, why, undo]) => {
      const title = nameOf(scene, item);
      return [
        described(title, parted(say(why), keptUntil(scene, at))),
        button(scene, say("unhide"), undo, { "aria-label": say("unhideOne", { title }) }),
      ];
    }),
  );
}

function read(scene: Scene, item: string, interest: Interest): View[] {
  const { device, say, outlook } = scene;
  const title = nameOf(scene, item);
  const isGuessed = interest.source === "read";
  const options: [number, string][] = [
    [GUESSED, isGuessed ? say("guessed", { count: starsOf(interest) }) : say("guess")],
    ...[5, 4, 3, 2, 1].map((count): [number, string] => [count, say("stars", { count })]),
  ];
  const rate = (stars: number) => device.rate(item, stars === GUESSED ? null : stars);
  const rating = menu(scene, options, isGuessed ? GUESSED : starsOf(interest), rate);
  const isWithheld = !!device.server && outlook.staysBehind(item);
  return [
    described(title, parted(keptUntil(scene, interest.last), isWithheld && say("staysBehind"))),
    h(
      "div",
      { class: "controls" },
      rating({ "aria-label": say("ratingOf", { title }) }),
      button(scene, say("delete"), () => device.forget(item), { "aria-label": say("deleteOne", { title }) }),
    ),
  ];
}

const parted = (...texts: (string | false)[]): string => texts.filter(Boolean).join(" · ");

function keptUntil({ reader, policy, say }: Scene, last: number): string | false {
  const end = new Date((last + policy.keep_days * DAY) * 1000);
  return reader.isStored && say("keptUntil", { date: end.toLocaleDateString(language(), { dateStyle: "medium" }) });
}

/** It takes something to compare items by. */
export function variety(scene: Scene): View {
  const { model, profile } = scene.reader;
  const set = (share: number) => scene.device.setVariety(share);
  const canVary = !!(model?.features() ?? model?.file.categories);
  return canVary && section(scene, "varietyHeading", slider(scene, "variety", "varietyNote", profile.variety, set));
}
