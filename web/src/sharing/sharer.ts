// The calls that show or send a contribution. This bundle is loaded when one is first made.

import { decoded } from "../bytes";
import type { Device } from "../device/device";
import { request } from "../device/network";
import { agrees, type Reader } from "../device/reader";
import { newDraft, type Outgoing } from "../device/state";
import { codeOf, fail } from "../errors";
import type { Budget, Contribution, ErrorCode, Interest, Policy } from "../public";
import { Ledger } from "./ledger";
import { contributionOf } from "./message";
import { openContribution, Plan, settle, withdrawal } from "./plan";
import { checked, obfuscatesAlike, policyOf } from "./policy";

const EPOCHS_TO_TRY = 4;

/** Those that mean "not now", and are no fault. */
const isObstacle = (error: unknown) => ["terms", "budget", "consent", "closed"].includes(codeOf(error));

/** A preview, as it binds what is then sent. */
interface Shown {
  body?: string;
  interests: Map<string, Interest>;
}

/** Everything about sharing at one moment. */
export interface Outlook {
  next: Contribution | null;
  /** Why there is no next one, unless it is just that nothing is new. */
  obstacle?: ErrorCode;
  /** Whether the server has, or may have, a message that can still be taken back. */
  held?: "stored" | "unconfirmed";
  shown: Shown;
  budget: Budget;
  staysBehind(item: string): boolean;
}

export class Sharer {
  /** The last preview, which binds the next `send`. */
  #shown?: Shown;

  constructor(readonly device: Device) {}

  outlook(reader: Reader): Outlook {
    let plan: Plan | undefined;
    let next: Contribution | null = null;
    let obstacle: ErrorCode | undefined;
    try {
      this.#requireServer();
      plan = new Plan(reader);
      const planned = plan.compose();
      next = planned ? contributionOf(planned) : null;
    } catch (error) {
      if (!isObstacle(error)) throw error;
      obstacle = codeOf(error);
    }
    const shown = { body: next?.body, interests: plan?.interests ?? new Map() };
    const open = openContribution(reader);
    const held = !open || open.status === "late" || open.isWithdrawn ? undefined : open.status;
    const staysBehind = (item: string) => !plan?.sieve.passes(item);
    return { next, obstacle, held, shown, budget: budgetOf(reader), staysBehind };
  }

  async preview(): Promise<Contribution | null> {
    const { next, shown } = await this.device.read((reader) => this.outlook(reader));
    this.#shown = shown;
    return next;
  }

  mayShare({ isStored, state }: Reader): boolean {
    return isStored && agrees(state, this.device.server);
  }

  shared(): Promise<Contribution | null> {
    return this.device.read(sharedBy);
  }

  budget(): Promise<Budget> {
    return this.device.read(budgetOf);
  }

  policy(): Promise<Policy> {
    return this.device.read(({ profile }) => policyOf(profile));
  }

  setPolicy(changes: Partial<Policy>): Promise<void> {
    return this.editPolicy(() => changes);
  }

  /** From the policy as it is stored, which another tab may have changed. */
  editPolicy(edit: (policy: Policy) => Partial<Policy>): Promise<void> {
    return this.device.change((reader) => {
      const { profile } = reader;
      const before = policyOf(profile);
      Object.assign(profile.choices, checked(edit(before)));
      if (!obfuscatesAlike(before, policyOf(profile))) profile.draft = newDraft();
      reader.expire();
    });
  }

  export(): Promise<string> {
    return this.device.read((reader) => {
      const { profile, state } = reader;
      const { events, spent, variety, outgoing } = profile;
      const archive = {
        format: "reticent-profile-1",
        events: events.filter(({ kind }) => kind !== "known"),
        known: events.filter(({ kind }) => kind === "known"),
        shared: spent,
        policy: policyOf(profile),
        ledger: state.ledger ?? [],
        steering: { diversity: variety },
        consent: this.mayShare(reader),
        open_contribution: outgoing && Object.fromEntries(outgoing.ratings),
        open_order: outgoing && Object.fromEntries(outgoing.after),
      };
      return `${JSON.stringify(archive, null, 2)}\n`;
    });
  }

  async send(): Promise<Contribution | null> {
    const shown = this.#shown;
    const sent = await this.sendAs(shown);
    if (this.#shown === shown) this.#shown = undefined;
    return sent;
  }

  async sendAs(shown?: Shown): Promise<Contribution | null> {
    await this.device.read((reader) => this.#requireConsent(reader));
    return this.#share((reader) => {
      const plan = new Plan(reader, shown?.interests);
      const planned = plan.compose();
      if (shown && planned && contributionOf(planned).body !== shown.body) {
        fail("changed", "Nothing was sent, because it is no longer what the preview showed.");
      }
      return [plan, planned];
    });
  }

  async sendWhenReady(): Promise<Contribution | null> {
    try {
      if (!(await this.device.read((reader) => this.mayShare(reader) && new Plan(reader).isWorthwhile()))) return null;
      return await this.#share((reader) => {
        const plan = new Plan(reader);
        return [plan, plan.isWorthwhile() ? plan.compose(true) : undefined];
      });
    } catch (error) {
      if (isObstacle(error)) return null;
      throw error;
    }
  }

  /** False if there is nothing to take back, or its epoch has closed. */
  withdraw(): Promise<boolean> {
    return locked(async () => {
      const empty = await this.device.change(withdrawal);
      return !!empty && (await this.#post(empty)).wasStored;
    });
  }

  /** An erasure takes with it the only id that could withdraw. False if the server may still hold something. */
  async withdrawAfter(erase: () => Promise<unknown>): Promise<boolean> {
    const empty = await this.device.read(withdrawal);
    await erase();
    return !empty || this.#upload(empty, true).catch(() => false);
  }

  #share(choose: (reader: Reader) => [Plan, Outgoing | undefined]): Promise<Contribution | null> {
    this.#requireServer();
    return locked(async () => {
      let lateFor: number | undefined;
      for (let tries = 0; tries < EPOCHS_TO_TRY; tries++) {
        await this.device.mirror.update(true);
        if (this.device.mirror.published?.manifest?.epoch.number === lateFor) break;
        const sending = await this.device.change((reader) => {
          this.#requireConsent(reader);
          const [plan, planned] = choose(reader);
          return planned && plan.commit(planned);
        });
        if (!sending) return null;
        const { wasStored, mayMoveOn } = await this.#post(sending);
        if (wasStored) return contributionOf(sending);
        if (!mayMoveOn) fail("closed", "The epoch has closed, so its contribution can no longer be changed.");
        lateFor = sending.epoch.number;
      }
      fail("server", "The epoch has closed, and the published file does not name the next yet.");
    });
  }

  async #post(outgoing: Outgoing) {
    const wasStored = await this.#upload(outgoing);
    return { wasStored, mayMoveOn: await this.device.change((reader) => settle(reader, outgoing, wasStored)) };
  }

  /** As plain text, which another origin takes without a preflight. False if the epoch has closed. */
  async #upload(outgoing: Outgoing, keepalive = false): Promise<boolean> {
    const address = `${this.#requireServer()}/v1/epochs/${+outgoing.epoch.number}/contributions`;
    const { body } = contributionOf(outgoing);
    const [status, reply] = await request(address, { method: "POST", body, keepalive, redirect: "error" });
    const wasStored = status === 204;
    if (!wasStored && !(status === 409 && JSON.parse(decoded(reply)).error === "late")) {
      fail("server", `The server answered with status ${status}.`);
    }
    return wasStored;
  }

  #requireConsent(reader: Reader): void {
    if (!reader.isStored)
      fail("consent", "Nothing is shared while nothing is remembered, since no ledger could be kept.");
    if (!this.mayShare(reader))
      fail("consent", "Nothing was shared: the reader has not agreed, or has an opt-out signal on.");
  }

  #requireServer(): string {
    return this.device.server ?? fail("terms", "This site has a model file and no server, so nothing is shared.");
  }
}

/** One tab at a time, from the plan to the server's answer. */
const locked = <T>(step: () => Promise<T>): Promise<T> => navigator.locks.request("reticent", step);

const budgetOf = ({ state, now }: Reader): Budget => new Ledger(state, now).budget();

function sharedBy(reader: Reader): Contribution | null {
  const outgoing = openContribution(reader);
  return outgoing?.ratings.size && outgoing.status !== "late" ? contributionOf(outgoing) : null;
}
