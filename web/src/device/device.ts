// One reader's history in this browser, and all that is done with it. Unlike what a site holds, its calls can fail.

import { itemId, number, yesOrNo } from "../checks";
import { announce } from "../errors";
import { once } from "../lists";
import type { Id, Options, Request, Status, Visit } from "../public";
import type * as Sharing from "../sharing/sharer";
import { recommend } from "./listing";
import { Mirror } from "./mirror";
import { load, secure } from "./network";
import { agrees, hasOptOutSignal, Reader } from "./reader";
import { DAY, newProfile, type State } from "./state";
import { Store } from "./store";

declare const SHARING_BUNDLE: string;

export class Device {
  readonly server?: string;
  readonly mirror: Mirror;
  /** Whether the site asks for consent itself. */
  hasBanner = false;

  readonly #store = new Store();
  readonly #tabs = new BroadcastChannel("reticent");

  /** `home` is the address of the script. */
  constructor(
    { server, model, key }: Options,
    readonly home: string,
  ) {
    if (server || !model) this.server = secure(server || new URL("..", home).href).replace(/\/+$/, "");
    this.mirror = new Mirror(secure(model || `${this.server}/v1/model`), key?.toLowerCase(), home, this.tell);
    this.#tabs.onmessage = this.tell;
  }

  /** After any change, in this tab or another. */
  readonly tell = (): void => announce(document, "reticent-change", null);

  readonly sharer = once(async () => new (await load<typeof Sharing>(SHARING_BUNDLE, this.home)).Sharer(this));

  async read<T>(work: (reader: Reader) => T): Promise<T> {
    await this.mirror.ready();
    return this.#store.read((state, isStored, save) => {
      const reader = new Reader(state, isStored, this.mirror.published);
      if (reader.expire()) save();
      return work(reader);
    });
  }

  async change<T>(work: (reader: Reader) => T, quietly = false): Promise<T> {
    await this.mirror.ready();
    const changing = this.#store.change((state, isStored, save) => {
      const reader = new Reader(state, isStored, this.mirror.published);
      reader.expire();
      save();
      return work(reader);
    });
    return quietly ? changing : this.#told(changing);
  }

  // The switches and the erasure wait for no model, so a slow network cannot hold back a no.

  async remember(on: boolean, byReader = false): Promise<boolean> {
    this.hasBanner ||= !byReader;
    const wasOn = this.status();
    await this.#told(yesOrNo(on) ? this.#store.begin(!byReader) : this.#store.end(!byReader));
    if (on && !(await wasOn).remember) await this.mirror.keep();
    return (await this.#switched(byReader)).remember;
  }

  async share(on: boolean, byReader = false): Promise<boolean> {
    yesOrNo(on);
    await this.#choose((state) => {
      if (!byReader && on && state.banner?.share) return;
      if (!byReader) state.banner = { ...state.banner, share: on };
      const despiteSignal = byReader ? hasOptOutSignal() : !!state.consent?.despiteSignal;
      state.consent = on ? { despiteSignal } : undefined;
    });
    return (await this.#switched(byReader)).share;
  }

  async erase(): Promise<void> {
    const wipe = (state: State) => {
      state.profile = { ...newProfile(), paused: state.profile.paused };
      state.consent = undefined;
    };
    await this.#choose(wipe, ["profile"]).catch(async (error) => {
      if ((await this.status()).remember) throw error;
    });
  }

  status(): Promise<Status> {
    return this.#store.read((state, remember) => {
      const { paused, variety } = state.profile;
      return { remember, share: remember && agrees(state), paused, variety };
    });
  }

  async sync(): Promise<boolean> {
    await this.mirror.ready();
    return this.mirror.update(true);
  }

  recommend(n = 10, request: Request = {}) {
    return this.read((reader) => recommend(reader, n, request));
  }

  ratings() {
    return this.read((reader) => reader.interests());
  }

  record(item: Id, { seconds, size, links, at }: Visit = {}) {
    const given = (name: string, value: unknown, low: number, high?: number) =>
      value === undefined ? {} : { [name]: number(name, value, low, high) };
    return this.change((reader) => {
      const visit = { ...given("seconds", seconds, 0), ...given("size", size, 1), ...given("links", links, 0, 1) };
      const moment = Math.min(number("at", at ?? reader.now, 0, reader.now + DAY), reader.now);
      reader.record({ item: itemId(item), kind: "visit", at: moment, ...visit });
    });
  }

  favourite(item: Id, on = true) {
    return this.change((reader) => reader.judge(itemId(item), "favourite", yesOrNo(on)));
  }

  rate(item: Id, stars: number | null) {
    return this.change((reader) =>
      reader.judge(itemId(item), "rating", stars !== null, stars === null ? undefined : number("stars", stars, 1, 5)),
    );
  }

  dislike(item: Id) {
    return this.change((reader) => reader.judge(itemId(item), "dislike", true));
  }

  know(item: Id, on = true) {
    return this.change((reader) => reader.know(itemId(item), yesOrNo(on)));
  }

  forget(item: Id) {
    return this.change((reader) => reader.forget(itemId(item)));
  }

  pause(paused = true) {
    return this.change(({ profile }) => {
      profile.paused = yesOrNo(paused);
    });
  }

  setVariety(variety: number) {
    return this.change(({ profile }) => {
      profile.variety = number("variety", variety, 0, 1);
    });
  }

  #choose(edit: (state: State) => void, dropped?: (keyof State)[]): Promise<void> {
    const work = (state: State, _: boolean, save: () => void) => {
      edit(state);
      save();
    };
    return this.#told(this.#store.change(work, dropped));
  }

  async #switched(byReader: boolean): Promise<Status> {
    const status = await this.status();
    if (byReader) announce(document, "reticent-consent", { remember: status.remember, share: status.share });
    return status;
  }

  #told<T>(changing: Promise<T>): Promise<T> {
    return changing.finally(() => {
      this.#tabs.postMessage(0);
      this.tell();
    });
  }
}
