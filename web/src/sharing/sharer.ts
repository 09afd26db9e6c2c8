// The calls that show or send a contribution. This bundle is loaded when one is first made.

import type { Device } from "../device/device";
import { agrees, type Reader } from "../device/reader";
import { newDraft, type Outgoing } from "../device/state";
import { codeOf, fail } from "../errors";
import type { Budget, Contribution, ErrorCode, Policy } from "../public";
import { channelOf, protectionOf } from "./channel";
import { Ledger } from "./ledger";
import { contributionOf } from "./message";
import { openContribution, Plan, type Shown } from "./plan";
import { checked, obfuscatesAlike, policyOf } from "./policy";
import { type Choice, locked, Sender } from "./sender";

/** Those that mean "not now", and are no fault. */
const isObstacle = (error: unknown) => ["terms", "channel", "budget", "consent", "closed"].includes(codeOf(error));

/** Everything about sharing at one moment. */
export interface Outlook {
  next: Contribution | null;
  /** Why there is no next one, unless it is just that nothing is new. */
  obstacle?: ErrorCode;
  /** Whether the server has, or may have, a message that is not yet counted. */
  held?: "stored" | "unconfirmed";
  isSplit: boolean;
  hasRelay: boolean;
  shown: Shown;
  budget: Budget;
  staysBehind(item: string): boolean;
}

export class Sharer {
  /** The last preview, which binds the next `send`. */
  #shown?: Shown;

  readonly sender: Sender;

  constructor(readonly device: Device) {
    this.sender = new Sender(device);
  }

  outlook(reader: Reader): Outlook {
    let plan: Plan | undefined;
    let planned: Outgoing | undefined;
    let obstacle: ErrorCode | undefined;
    try {
      plan = this.#plan(reader);
      planned = plan.compose();
    } catch (error) {
      if (!isObstacle(error)) throw error;
      obstacle = codeOf(error);
    }
    const next = planned ? contributionOf(planned) : null;
    const shown = {
      next,
      reads: planned?.reads ?? [],
      interests: plan?.interests ?? new Map(),
      choices: choicesOf(reader),
    };
    const open = openContribution(reader);
    const held = !open || open.status === "late" || open.isWithdrawn ? undefined : open.status;
    const staysBehind = (item: string) => !plan?.sieve.passes(item);
    const [isSplit, hasRelay] = [reader.manifest?.channel === "split", !!plan?.channel.gateway];
    return { next, obstacle, held, isSplit, hasRelay, shown, budget: budgetOf(reader), staysBehind };
  }

  async preview(): Promise<Contribution | null> {
    await this.sender.noteProtection();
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
    const choose: Choice = (reader) => {
      const plan = this.#plan(this.#requireConsent(reader), shown);
      const planned = plan.compose();
      if (shown && planned?.ones && !shown.next) return [plan, undefined];
      // The server could bring about a refusal, and learn from it. So a split one goes with what is left of the preview.
      const isWithin = planned?.ones && shown?.next?.channel === "split" && shown.choices === choicesOf(reader);
      if (shown && planned && !isWithin && contributionOf(planned).body !== shown.next?.body) {
        fail("changed", "Nothing was sent, because it is no longer what the preview showed.");
      }
      return [plan, planned];
    };
    return locked(() => this.sender.share(choose, false));
  }

  /** A token is fetched ahead, whatever has been read. */
  async sendWhenReady(): Promise<Contribution | null> {
    const choose: Choice = (reader) => {
      const plan = this.#plan(this.#requireConsent(reader));
      return [plan, plan.isWorthwhile() ? plan.compose(true) : undefined];
    };
    try {
      await this.sender.noteProtection();
      const [wantsToken, isWorthwhile] = await this.device.read((reader) => {
        const plan = this.#plan(this.#requireConsent(reader));
        const { tokens, manifest } = plan.channel;
        return [!!tokens && new Ledger(reader.state, reader.now).isDue(manifest.epoch), plan.isWorthwhile()];
      });
      if (wantsToken) await locked(() => this.sender.getToken());
      return isWorthwhile ? await locked(() => this.sender.share(choose, true)) : null;
    } catch (error) {
      if (isObstacle(error)) return null;
      throw error;
    }
  }

  withdraw(): Promise<boolean> {
    return locked(() => this.sender.withdraw());
  }

  acceptChannel(): Promise<void> {
    return this.device.change(({ profile, manifest }) => {
      if (manifest && channelOf(manifest).isOpen) profile.protection = protectionOf(channelOf(manifest));
    });
  }

  #plan(reader: Reader, shown?: Shown): Plan {
    const { courier } = this.sender;
    const plan = new Plan(reader, courier.options, shown);
    if (plan.channel.gateway) courier.relayFor(plan.channel.gateway);
    return plan;
  }

  #requireConsent(reader: Reader): Reader {
    if (this.mayShare(reader)) return reader;
    const why = reader.isStored ? "has not agreed, or has an opt-out signal on" : "is not remembered, so has no ledger";
    fail("consent", `Nothing was shared: the reader ${why}.`);
  }
}

const choicesOf = ({ profile }: Reader): string => JSON.stringify(profile.choices);
const budgetOf = ({ state, now }: Reader): Budget => new Ledger(state, now).budget();

function sharedBy(reader: Reader): Contribution | null {
  const outgoing = openContribution(reader);
  return outgoing?.ratings.size && outgoing.status !== "late" ? contributionOf(outgoing) : null;
}
