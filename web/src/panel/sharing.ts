// The sharing switch, what it holds back, what it would send, and who could see that.

import { hasOptOutSignal } from "../device/reader";
import { casefold } from "../lists";
import type { Policy } from "../public";
import { TOPICS } from "../sharing/policy";
import { h, type View } from "../ui/view";
import { button, described, folded, type Key, list, nameOf, note, type Scene, section, slider, toggle } from "./scene";

const MOST_SECTIONS = 60;
const DECOYS = 20;

export function sharing(scene: Scene): View {
  const { device, reader, say } = scene;
  if (!device.server) return section(scene, "sharingHeading", note(say("noServer")), note(say("whoAnyway")));
  const set = reader.isStored ? (on: boolean) => device.share(on, true) : undefined;
  const topics = TOPICS.map((topic) => withhold(scene, "withheld_topics", topic, say(topic)));
  const { isSplit, hasRelay } = scene.outlook;
  const who: Key[] = [isSplit ? "whoSplit" : "whoSite", hasRelay ? "whoRelay" : "whoAddress", "whoPublic", "whoAnyway"];
  const sections = sectionsOf(scene).map((name) => withhold(scene, "withheld_categories", casefold(name), name));
  return section(
    scene,
    "sharingHeading",
    toggle(scene, "share", "shareNote", scene.sharer.mayShare(reader), set),
    !reader.isStored && note(say("shareNeedsMemory")),
    hasOptOutSignal() && note(say("signal")),
    h("fieldset", {}, h("legend", {}, say("topics")), topics),
    sections.length > 0 && folded(say("sections"), h("fieldset", { "aria-label": say("sections") }, sections)),
    disguise(scene),
    preview(scene),
    h("h4", {}, say("whoHeading")),
    h(
      "ul",
      { class: "points" },
      who.map((key) => h("li", {}, say(key))),
    ),
    budget(scene),
  );
}

function withhold(scene: Scene, setting: "withheld_topics" | "withheld_categories", name: string, label: string): View {
  const held = (policy: Policy): string[] => policy[setting];
  const onchange = scene.act(({ checked }) =>
    scene.sharer.editPolicy((policy) => ({
      [setting]: checked ? [...held(policy), name] : held(policy).filter((each) => each !== name),
    })),
  );
  const checked = held(scene.policy).includes(name);
  return h("label", { class: "chip" }, h("input", { type: "checkbox", checked, onchange }), label);
}

/** The site's largest categories, and any that the reader withholds already. */
function sectionsOf({ reader, policy }: Scene): string[] {
  const sizes = new Map<string, number>();
  for (const [name] of reader.model?.file.categories ?? []) if (name) sizes.set(name, (sizes.get(name) ?? 0) + 1);
  const largest = [...sizes].sort((one, other) => other[1] - one[1]).slice(0, MOST_SECTIONS);
  const offered = largest.map(([name]) => name).filter((name) => !TOPICS.some((topic) => topic === casefold(name)));
  const names = [...policy.withheld_categories, ...offered];
  return [...new Map(names.map((name) => [casefold(name), name])).values()].sort((a, b) => a.localeCompare(b));
}

function disguise(scene: Scene): View {
  const { sharer, reader, say } = scene;
  const { decoys, share_order } = scene.policy;
  const ratesOf = ({ substitute, rate, extreme_rate }: Policy) =>
    substitute ? { rate, extreme_rate: extreme_rate ?? rate } : { rate: 0, extreme_rate: 0 };
  const blur = (setting: "rate" | "extreme_rate") => (share: number) =>
    sharer.editPolicy((policy) => ({
      ...ratesOf(policy),
      substitute: policy.substitute ?? "uniform",
      [setting]: share,
    }));
  const { rate, extreme_rate } = ratesOf(scene.policy);
  const { from_catalog, follows } = reader.model?.file ?? {};
  return folded(
    say("disguise"),
    note(say("blurNote")),
    slider(scene, "blurOrdinary", undefined, rate, blur("rate")),
    slider(scene, "blurExtreme", undefined, extreme_rate, blur("extreme_rate")),
    (from_catalog || decoys > 0) &&
      toggle(scene, "decoys", "decoysNote", decoys > 0, (on) => sharer.setPolicy({ decoys: on ? DECOYS : 0 })),
    follows && toggle(scene, "order", "orderNote", share_order, (on) => sharer.setPolicy({ share_order: on })),
  );
}

function preview(scene: Scene): View {
  const { sharer, reader, say, tell } = scene;
  const { next, obstacle, held, isSplit, shown } = scene.outlook;
  const why =
    obstacle === "budget" || obstacle === "channel" ? (`${obstacle}Obstacle` as const) : obstacle && "termsObstacle";
  const send = async () => (await sharer.sendAs(shown)) && tell("sent");
  const withdraw = async () => tell((await sharer.withdraw()) ? "withdrawn" : "tooLate");
  const rows = list(scene, "preview", [...(next?.ratings ?? [])], ([item, count]) => {
    const before = next!.after.get(item);
    const about = before && say("readAfter", { title: nameOf(scene, before) });
    return [described(nameOf(scene, item), about), !isSplit && h("span", { class: "stars" }, say("stars", { count }))];
  });
  return h(
    "div",
    { class: "box" },
    h("h4", {}, say("previewHeading")),
    !next?.ratings.size &&
      note(say(next ? (isSplit ? "emptySplit" : "emptied") : (why ?? (held && isSplit ? "heldSplit" : "nothingNew")))),
    obstacle === "channel" && button(scene, say("acceptChannel"), () => sharer.acceptChannel()),
    rows,
    next?.localEpsilon && note(say("localEpsilon", { epsilon: tenths(next.localEpsilon[0]) })),
    !!next && folded(say("exactly"), h("pre", { part: "message", tabindex: 0, dir: "ltr" }, next.body)),
    !!next && button(scene, say("send"), send, { class: "main", disabled: !sharer.mayShare(reader) }),
    held &&
      !isSplit &&
      h(
        "div",
        { class: "row" },
        h("p", {}, say(held === "stored" ? "held" : "perhapsHeld")),
        button(scene, say("withdraw"), withdraw),
      ),
  );
}

const tenths = (value: number): number => Math.round(value * 10) / 10;

function budget({ outlook, say }: Scene): View[] {
  const { cap, epsilon, lifetimeEpsilon, contributions: count } = outlook.budget;
  const ever = count ? say("budgetEver", { count, epsilon: tenths(lifetimeEpsilon) }) : "";
  return [
    h("h4", { id: "budget" }, say("budget")),
    h("progress", { max: cap || 1, value: epsilon, "aria-labelledby": "budget" }),
    note(`${say("budgetUsed", { used: tenths(epsilon), cap })} ${ever}`),
  ];
}
