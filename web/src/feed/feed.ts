// <reticent-feed>: the list, with its reasons and the reader's two ways to answer it.

import { dislike, know, rate } from "../device/edits";
import type { Reader } from "../device/reader";
import { announce, fail, guarded, report } from "../errors";
import type { Site } from "../page/site";
import type { Recommendation } from "../public";
import { whenSeen } from "../ui/seen";
import theme from "../ui/theme.css";
import { follow, h, render, styled, type View } from "../ui/view";
import type { Values } from "../words";
import styles from "./feed.css";
import { link, webAddress } from "./link";
import { loadPictures, type Pictures, paint } from "./pictures";
import english from "./words.json";

const MODES = ["personal", "related", "popular"] as const;
const ATTRIBUTES = ["n", "mode", "categories", "heading", "link"];
const USUAL_LENGTH = 6;
const NO_LINKS = "Reticent: The catalogue has no addresses that begin with / or http. Give the feed a link attribute.";
const LONGEST = 500;

type Edit = (reader: Reader) => void;
type Step = () => Promise<unknown>;

let pictures: Promise<Pictures | undefined> | undefined;

export function mount(site: Site, host: HTMLElement): void {
  if (site.pictures) pictures ??= loadPictures(site.pictures).catch(report);
  const { draw } = new Feed(site, host);
  follow(host, draw);
  new MutationObserver(draw).observe(host, { attributeFilter: ATTRIBUTES });
  draw();
}

class Feed {
  readonly #root: ShadowRoot;
  #notice?: { text: string; undo?: Step };
  #viewed?: string;
  #isWaiting = false;

  constructor(
    readonly site: Site,
    readonly host: HTMLElement,
  ) {
    this.#root = styled(host, theme, styles);
  }

  readonly draw = guarded(async () => {
    const { site, host } = this;
    if (this.#isWaiting) return;
    this.#isWaiting = true;
    await site.ready;
    this.#isWaiting = false;
    const { item } = site.visitor;
    const asked = (host.getAttribute("mode") || "personal").toLowerCase();
    const mode = MODES.find((each) => each === asked) ?? fail("option", `mode must be one of ${MODES.join(", ")}.`);
    const listing = site.device.recommend(Math.min(+(host.getAttribute("n") || USUAL_LENGTH), LONGEST), {
      deny: item ? [item] : [],
      categories: host.getAttribute("categories")?.match(/[^|]+/g) ?? undefined,
      reading: (mode === "related" && item) || undefined,
      popular: mode === "popular",
    });
    const [list, { remember, paused }] = await Promise.all([listing, site.device.status()]);
    const hasNoReaders = mode === "popular" && !site.device.mirror.published?.model.file.epochs;
    const heading = host.getAttribute("heading") ?? this.#say(hasNoReaders ? "plainHeading" : `${mode}Heading`);
    const cards = list.map((entry, place) => this.#card(entry, place + 1, mode, paused));
    const whole = [heading && h("h2", { part: "heading" }, heading), h("ol", { part: "list" }, cards)];
    // Until there is a list, the reader sees whatever the site put inside the element.
    render(this.#root, list.length || this.#notice ? [...whole, this.#footer(remember)] : [h("slot")]);

    if (list.length && this.#viewed !== mode + item) {
      this.#viewed = mode + item;
      if (!host.hasAttribute("link") && !list.some(({ address }) => address)) console.warn(NO_LINKS);
      whenSeen(host, () => announce(host, "reticent-view", { mode }));
    }
    guarded(async () => {
      const held = await pictures;
      const canvases = [...this.#root.querySelectorAll("canvas")];
      await Promise.all(canvases.map((canvas) => paint(canvas, held?.get(canvas.dataset.item!))));
    })();
  });

  #say(key: keyof typeof english, values?: Values): string {
    return this.site.phrase(key, english[key], values);
  }

  #card(
    { item, title = item, category, reason, address }: Recommendation,
    position: number,
    mode: string,
    isPaused: boolean,
  ) {
    const { device } = this.site;
    const id = `title${position}`;
    const hide = (label: "less" | "know", edit: Edit, undoing: Edit) => {
      const [step, undo] = [edit, undoing].map((each) => () => device.change(each));
      // The second click of a double one would land on the item that has moved up.
      const onclick = ({ detail }: MouseEvent) =>
        detail < 2 && this.#act(step, { text: this.#say("hidden", { title }), undo });
      return h("button", { part: "button", "aria-describedby": id, onclick }, this.#say(label));
    };
    const less = hide("less", dislike(item), rate(item, null));
    const known = hide("know", know(item), know(item, false));
    const written = this.host.getAttribute("link")?.replaceAll("{item}", encodeURIComponent(item)) ?? address;
    const opened = () => announce(this.host, "reticent-click", { item, position, mode });
    return h(
      "li",
      { part: "card" },
      pictures && h("canvas", { part: "picture", "data-item": item, "aria-hidden": true }),
      category && h("p", { part: "category" }, category),
      h("a", { part: "title", id, dir: "auto", ...link(webAddress(written), opened) }, title),
      h("p", { part: "reason" }, reason),
      !isPaused && h("p", { part: "actions" }, less, known),
    );
  }

  #footer(isRemembered: boolean): View {
    const { device, openPanel } = this.site;
    const button = (key: "undo" | "offer", step: Step) =>
      h("button", { part: `button ${key}`, onclick: () => this.#act(step) }, this.#say(key));
    const undo = this.#notice?.undo;
    return h(
      "footer",
      { part: "footer" },
      h("p", { role: "status" }, this.#notice?.text ?? this.#say("chosenHere")),
      undo && button("undo", undo),
      !isRemembered && !device.hasBanner && button("offer", () => device.remember(true, true)),
      h("button", { part: "button privacy", "aria-haspopup": "dialog", onclick: openPanel }, this.#say("privacy")),
    );
  }

  async #act(step: Step, notice?: { text: string; undo: Step }): Promise<void> {
    const pressed = this.#root.activeElement;
    const isDone = await guarded(() => step().then(() => true))();
    this.#notice = isDone ? notice : { text: this.#say("failed") };
    await this.draw();
    if (pressed && !pressed.isConnected) this.#root.querySelector<HTMLElement>("footer button")?.focus();
  }
}
