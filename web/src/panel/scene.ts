// What each section of the panel is drawn from, and the controls that they have in common.

import type { Device } from "../device/device";
import type { Reader } from "../device/reader";
import type { Policy } from "../public";
import type { Outlook, Sharer } from "../sharing/sharer";
import { h, type View } from "../ui/view";
import { language, type Values } from "../words";
import type english from "./words.json";

export type Key = keyof typeof english;

export interface Scene {
  device: Device;
  sharer: Sharer;
  reader: Reader;
  policy: Policy;
  outlook: Outlook;
  /** The folded parts that the reader has opened, and the question that they are being asked. */
  opened: Set<string>;
  /** A shorter time for keeping reads, which waits for the reader to confirm it. */
  proposed: { days?: number };
  say(key: Key, values?: Values): string;
  /** A handler that does this, tells the reader how it went, and draws the panel again. */
  act(change: (control: HTMLInputElement) => unknown): (event: Event) => Promise<void>;
  tell(key: Key): void;
}

const SHOWN_AT_FIRST = 6;
const SHOWN_NEXT = 100;

export const section = (scene: Scene, heading: Key, ...children: (View | View[])[]): View =>
  h("section", {}, h("h3", { tabindex: -1 }, scene.say(heading)), ...children);

export const note = (text: string, id?: string): View => h("p", { class: "note", id, dir: "auto" }, text);

export const nameOf = ({ reader }: Scene, item: string): string => reader.model?.nameOf(item) ?? item;

export const folded = (summary: string, ...children: (View | View[])[]): View =>
  h("details", {}, h("summary", {}, summary), ...children);

/** The second click of a double one is passed over, since it would land on whatever has moved up. */
export const button = (scene: Scene, text: string, press: () => unknown, properties = {}): View =>
  h("button", { onclick: (event: MouseEvent) => event.detail < 2 && scene.act(press)(event), ...properties }, text);

function labelled(scene: Scene, label: Key, explained: Key | undefined, control: (properties: object) => View): View {
  const id = explained && `${label}Note`;
  const text = h("label", { for: label }, scene.say(label));
  const words = h("div", {}, text, explained && note(scene.say(explained), id));
  return h("div", { class: "row" }, words, control({ id: label, "aria-describedby": id }));
}

export function toggle(scene: Scene, label: Key, explained: Key, on: boolean, set?: (on: boolean) => unknown): View {
  const onchange = set && scene.act(({ checked }) => set(checked));
  return labelled(scene, label, explained, (properties) =>
    h("input", { ...properties, type: "checkbox", role: "switch", checked: on, disabled: !set, onchange }),
  );
}

export function slider(
  scene: Scene,
  label: Key,
  explained: Key | undefined,
  share: number,
  set: (share: number) => unknown,
) {
  const text = share.toLocaleString(language(), { style: "percent" });
  const range = { type: "range", min: 0, max: 1, step: 0.1, value: share, "aria-valuetext": text };
  const onchange = scene.act(({ value }) => set(+value));
  return labelled(scene, label, explained, (properties) =>
    h(
      "div",
      { class: "slider" },
      h("input", { ...properties, ...range, onchange }),
      h("span", { "aria-hidden": true }, text),
    ),
  );
}

export function menu(scene: Scene, options: [number, string][], value: number, set: (value: number) => unknown) {
  const onchange = scene.act((control) => set(+control.value));
  const entries = options.map(([each, text]) => h("option", { value: `${each}` }, text));
  return (properties: object) => h("select", { ...properties, value: `${value}`, onchange }, entries);
}

export const choice = (scene: Scene, label: Key, control: (properties: object) => View): View =>
  labelled(scene, label, undefined, control);

/** A long list shows its start, and more on request. */
export function list<T>(scene: Scene, name: string, entries: T[], row: (entry: T) => View[]): View[] {
  let shown = SHOWN_AT_FIRST;
  while (scene.opened.has(`${name} ${shown}`)) shown += SHOWN_NEXT;
  const count = Math.min(entries.length - shown, SHOWN_NEXT);
  const rows = entries.slice(0, shown).map((entry) => h("li", { class: "row" }, row(entry)));
  return [
    rows.length > 0 && h("ul", { part: name }, rows),
    count > 0 && button(scene, scene.say("more", { count }), () => scene.opened.add(`${name} ${shown}`)),
  ];
}

export const described = (title: string, about: string | undefined): View =>
  h("div", {}, h("p", { dir: "auto" }, title), about && note(about));
