// What this device knows, for how long, and how it shapes the lists.

import { forget, know, pause, rate, setVariety } from "../device/edits";
import { DAY } from "../device/state";
import type { Interest } from "../public";
import { starsOf } from "../sharing/sieve";
import { h, type View } from "../ui/view";
import { language } from "../words";
import { button, choice, described, list, menu, nameOf, note, type Scene, section, slider, toggle } from "./scene";

const USUAL_DAYS = [1, 7, 30, 90, 365];
const GUESSED = 0;

export function history(scene: Scene): View {
  const { device, sharer, reader, say } = scene;
  // By the first read, so that a row stays put when it is rated.
  const all = [...reader.interests()].reverse();
  const reads = all.filter(([, { source }]) => source !== "disliked");
  const disliked = all.filter(([, { source }]) => source === "disliked");
  const hidden = [
    ...disliked.map(
      ([item, { last }]) => [item, last, "hiddenAsDisliked", () => device.change(rate(item, null))] as const,
    ),
    ...[...reader.known()].map(
      ([item, at]) => [item, at, "hiddenAsKnown", () => device.change(know(item, false))] as const,
    ),
  ].sort((one, other) => other[1] - one[1]);

  const forgetMe = async () =>
    (await sharer.sender.withdrawAfter(() => device.remember(false, true))) || scene.tell("erasedNotWithdrawn");

  return section(
    scene,
    "knowsHeading",
    toggle(scene, "remember", reader.isStored ? "rememberOn" : "rememberOff", reader.isStored, (on) =>
      on ? device.remember(true, true) : forgetMe(),
    ),
    toggle(scene, "pause", "pauseNote", reader.profile.paused, (on) => device.change(pause(on))),
    keeping(scene),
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

/** An arrow key passes through each choice, so one that deletes anything is asked about first. */
function keeping(scene: Scene): View[] {
  const { sharer, reader, policy, proposed, say } = scene;
  const days = [...new Set([...USUAL_DAYS, policy.keep_days])].sort((one, other) => one - other);
  const lengths = days.map((count): [number, string] => [count, say("days", { count })]);
  const lostBy = (days: number) =>
    new Set(reader.profile.events.filter(({ at }) => at < reader.now - days * DAY).map(({ item }) => item)).size;
  const keep = (keep_days: number) => {
    proposed.days = undefined;
    return sharer.setPolicy({ keep_days });
  };
  const choose = (days: number) => (lostBy(days) ? Object.assign(proposed, { days }) : keep(days));
  const asked = proposed.days;
  const question = asked && h("p", { role: "alert" }, say("shortenAsk", { count: lostBy(asked) }));
  return [
    choice(scene, "keepFor", menu(scene, lengths, asked ?? policy.keep_days, choose)),
    !!question &&
      h(
        "div",
        { class: "box" },
        question,
        button(scene, say("shortenYes"), () => keep(asked)),
      ),
  ];
}

function read(scene: Scene, item: string, interest: Interest): View[] {
  const { device, say, outlook } = scene;
  const title = nameOf(scene, item);
  const isGuessed = interest.source === "read";
  const options: [number, string][] = [
    [GUESSED, isGuessed ? say("guessed", { count: starsOf(interest) }) : say("guess")],
    ...[5, 4, 3, 2, 1].map((count): [number, string] => [count, say("stars", { count })]),
  ];
  const give = (stars: number) => device.change(rate(item, stars === GUESSED ? null : stars));
  const rating = menu(scene, options, isGuessed ? GUESSED : starsOf(interest), give);
  const isWithheld = !!device.server && outlook.staysBehind(item);
  return [
    described(title, parted(keptUntil(scene, interest.last), isWithheld && say("staysBehind"))),
    h(
      "div",
      { class: "controls" },
      rating({ "aria-label": say("ratingOf", { title }) }),
      button(scene, say("delete"), () => device.change(forget(item)), { "aria-label": say("deleteOne", { title }) }),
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
  const set = (share: number) => scene.device.change(setVariety(share));
  const canVary = !!(model?.features() ?? model?.file.categories);
  return canVary && section(scene, "varietyHeading", slider(scene, "variety", "varietyNote", profile.variety, set));
}
