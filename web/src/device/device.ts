// One reader's history in this browser, and all that is done with it. Unlike what a site holds, its calls can fail.

import { itemId, number, yesOrNo } from "../checks";
import { announce } from "../errors";
import { once } from "../lists";
import type { Id, Options, Request, Status, Visit } from "../public";
import type * as Sharing from "../sharing/sharer";
import type * as Edits from "./edits";
import { recommend } from "./listing";
import { Mirror } from "./mirror";
import { load, secure } from "./network";
import { agrees, hasOptOutSignal, Reader } from "./reader";
import { DAY, newProfile, type State } from "./state";
import { type No, Store, sayNo } from "./store";

declare const EDITS_BUNDLE: string;
declare const SHARING_BUNDLE: string;

export class Device {
  readonly server?: string;
  readonly mirror: Mirror;
  /** Whether the site asks for consent itself. */
  hasBanner = false;

  readonly #store = new Store();
  /** Each message says whether it comes with a no. */
  #tabs?: BroadcastChannel;

  /** `home` is the address of the script. */
  constructor(
    readonly options: Options,
    readonly home: string,
  ) {
    const { server, model, key } = options;
    if (server || !model) this.server = secure(server || new URL("..", home).href).replace(/\/+$/, "");
    this.mirror = new Mirror(secure(model || `${this.server}/v1/model`), key?.toLowerCase(), home, this.tell);
    // A page that listens while it is away cannot be kept for the Back button.
    const listen = () => {
      this.#tabs ??= new BroadcastChannel("reticent");
      this.#tabs.onmessage = ({ data }) => (data ? this.#store.dropPendingYes() : this.tell());
    };
    listen();
    addEventListener("pageshow", ({ persisted }) => {
      listen();
      if (persisted) this.tell();
    });
    addEventListener("pagehide", () => {
      this.#tabs?.close();
      this.#tabs = undefined;
    });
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

  /** In the order of the calls, whatever each has to wait for. */
  change<T>(work: (reader: Reader) => T, quietly = false): Promise<T> {
    const changing = this.#change(() => work);
    return quietly ? changing : this.#told(changing);
  }

  edit(name: keyof typeof Edits, given: unknown[]): Promise<void> {
    const edits = () =>
      load<Record<string, (...given: unknown[]) => (reader: Reader) => void>>(EDITS_BUNDLE, this.home);
    return this.#told(this.#change(async () => (await edits())[name](...given)));
  }

  // A no takes effect at once, and then again in its turn.

  async remember(on: boolean, byReader = false): Promise<boolean> {
    this.hasBanner ||= !byReader;
    if (!yesOrNo(on)) this.#no("remember");
    const wasOn = this.status();
    await this.#told(on ? this.#store.begin(!byReader) : this.#store.end(!byReader));
    if (on && !(await wasOn).remember) await this.mirror.keep();
    return (await this.#switched(byReader)).remember;
  }

  async share(on: boolean, byReader = false): Promise<boolean> {
    if (!yesOrNo(on)) this.#no("share");
    await this.#choose((state) => {
      if (!byReader && on && state.banner?.share) return;
      if (!byReader) state.banner = { ...state.banner, share: on };
      const despiteSignal = byReader ? hasOptOutSignal() : !!state.consent?.despiteSignal;
      state.consent = on ? { server: this.server, despiteSignal } : undefined;
    });
    return (await this.#switched(byReader)).share;
  }

  async erase(): Promise<void> {
    this.#no("erase");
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
      return { remember, share: remember && agrees(state, this.server), paused, variety };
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

  #change<T>(prepare: () => ((reader: Reader) => T) | Promise<(reader: Reader) => T>): Promise<T> {
    return this.#store.change(async () => {
      const [work] = await Promise.all([prepare(), this.mirror.ready()]);
      return (state, isStored, save) => {
        const reader = new Reader(state, isStored, this.mirror.published);
        reader.expire();
        save();
        return work(reader);
      };
    });
  }

  #no(no: No): void {
    if (this.#store.stored) sayNo(no, this.#store.stored.paused);
    this.#store.dropPendingYes();
    this.#tabs?.postMessage(true);
  }

  #choose(edit: (state: State) => void, dropped?: (keyof State)[]): Promise<void> {
    const work = (state: State, _: boolean, save: () => void) => {
      edit(state);
      save();
    };
    return this.#told(this.#store.change(() => work, dropped));
  }

  async #switched(byReader: boolean): Promise<Status> {
    const status = await this.status();
    if (byReader) announce(document, "reticent-consent", { remember: status.remember, share: status.share });
    return status;
  }

  #told<T>(changing: Promise<T>): Promise<T> {
    return changing.finally(() => {
      this.#tabs?.postMessage(false);
      this.tell();
    });
  }
}
