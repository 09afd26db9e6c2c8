// The steps that make requests: from a plan to the server's answer. Mirrors device/calls/sharing.py.

import { type Bytes, randomBytes, unhex } from "../bytes";
import type { Device } from "../device/device";
import type { Reader } from "../device/reader";
import type { Outgoing, Pass } from "../device/state";
import { fail } from "../errors";
import type { Contribution, Options } from "../public";
import { type Channel, channelOf, requireProtection, secondedDigest, strongest } from "./channel";
import { Courier, type Parcel } from "./courier";
import { secrecy } from "./jobs";
import { contributionOf } from "./message";
import { type Plan, settle, withdrawal } from "./plan";

const TRIES = 6;
const SHORTEST_WAIT = 30;

export type Choice = (reader: Reader) => [Plan, Outgoing | undefined];

/** One tab at a time. */
export const locked = <T>(step: () => Promise<T>): Promise<T> => navigator.locks.request("reticent", step);

export class Sender {
  constructor(readonly device: Device) {}

  get courier(): Courier {
    const { server, options } = this.device;
    return new Courier(
      server ?? fail("terms", "This site has a model file and no server, so nothing is shared."),
      options,
    );
  }

  /** What a site has once kept from itself, it is held to. */
  async noteProtection(): Promise<void> {
    const raised = ({ profile, manifest }: Reader) => manifest && strongest(profile, channelOf(manifest));
    const isNew = (reader: Reader) => {
      const now = raised(reader);
      return (now?.isSplit || now?.relay) && JSON.stringify(now) !== JSON.stringify(reader.profile.protection);
    };
    if (!(await this.device.read(isNew))) return;
    await this.device.change((reader) => Object.assign(reader.profile, { protection: raised(reader) }), true);
  }

  async share(choose: Choice, automatic: boolean): Promise<Contribution | null> {
    const { device } = this;
    let lateFor: number | undefined;
    for (let tries = 0; tries < TRIES; tries++) {
      const isUnseen = await this.#refresh(lateFor !== undefined);
      const manifest = device.mirror.published?.manifest;
      if (manifest?.epoch.number === lateFor) break;
      if (manifest?.second) await secondedDigest(manifest);
      const parcel = await device.change((reader) => {
        const [plan, planned] = choose(reader);
        const { channel } = plan;
        const pass = passOf(reader, channel);
        if (!planned) return undefined;
        if (channel.tokens && !pass?.token) return "no token";
        // Whatever has just come from this address would tell the server whose the next upload is.
        if (automatic && (reader.now < (pass?.ripeAt ?? 0) || (channel.gateway && !isUnseen))) return undefined;
        return { outgoing: plan.commit(planned), channel, token: pass?.token };
      });
      if (!parcel) return null;
      if (parcel === "no token") {
        await this.getToken();
        continue;
      }
      const { wasStored, mayMoveOn } = await this.#post(parcel);
      if (wasStored) return contributionOf(parcel.outgoing);
      if (!mayMoveOn) fail("closed", "The epoch has closed, so its contribution can no longer be sent or changed.");
      lateFor = parcel.outgoing.epoch.number;
    }
    fail("server", "The epoch has closed, and the published file does not name the next yet.");
  }

  /** It is stored before it is asked for: a login gives one token only, but answers the same request again. */
  async getToken(): Promise<void> {
    const { device } = this;
    const [tokens, held] = await device.read((reader) => {
      const channel = reader.manifest && channelOf(reader.manifest);
      return [channel?.tokens, channel && passOf(reader, channel)] as const;
    });
    if (!tokens || held?.token) return;
    const { blind, encodeChallenge, finalise } = await secrecy();
    const asked = held ?? {
      key: tokens.key,
      ...(await blind(encodeChallenge({ issuer: "reticent" }), unhex(tokens.key))),
    };
    await device.change(({ profile }) => Object.assign(profile, { pass: asked }), true);
    const response = await this.courier.askForToken(asked.request!, tokens);
    const token: Bytes = await finalise(asked.state!, response).catch(() =>
      fail("server", "The answer to the request for a token is not one. Is the reader logged in?"),
    );
    await device.change(({ profile, now }) => {
      const ripeAt = now + SHORTEST_WAIT + randomBytes(1)[0];
      if (profile.pass?.key === asked.key) profile.pass = { key: asked.key, token, ripeAt };
    }, true);
  }

  async withdraw(): Promise<boolean> {
    // A gateway soon forgets a closed epoch's key, and then cannot even say that it is too late.
    const isRelayed = ({ manifest, profile }: Reader) => manifest && profile.outgoing && channelOf(manifest).gateway;
    if (await this.device.read(isRelayed)) await this.#refresh(false);
    const parcel = await this.device.change((reader) => emptyParcel(reader, this.device.options));
    return !!parcel && (await this.#post(parcel)).wasStored;
  }

  /** An erasure takes with it the only id that could withdraw. False if the server may still hold something. */
  async withdrawAfter(erase: () => Promise<unknown>): Promise<boolean> {
    const prepare = (reader: Reader) => emptyParcel(reader, this.device.options) ?? !reader.profile.outgoing?.ones;
    const parcel = await this.device.read(prepare).catch(() => false);
    await erase();
    return typeof parcel === "boolean" ? parcel : this.courier.send(parcel, true).catch(() => false);
  }

  /** Make sure of the open epoch. True if the server has seen nothing of this browser's address for it. */
  async #refresh(wasLate: boolean): Promise<boolean> {
    const channel = await this.device.read(({ manifest, profile }) => {
      const held = manifest && channelOf(manifest);
      return held && (this.device.options.relay || strongest(profile, held).relay === held.gateway?.relay) && held;
    });
    if (channel && !wasLate && (await this.courier.isStillOpen(channel))) return true;
    await this.device.mirror.update(true);
    await this.noteProtection();
    return false;
  }

  async #post(parcel: Parcel) {
    const wasStored = await this.courier.send(parcel);
    return { wasStored, mayMoveOn: await this.device.change((reader) => settle(reader, parcel.outgoing, wasStored)) };
  }
}

const passOf = ({ profile: { pass } }: Reader, { tokens }: Channel): Pass | undefined =>
  pass && pass.key === tokens?.key ? pass : undefined;

/** Its id, sent by another way than before, would show whose the contribution was. */
function emptyParcel(reader: Reader, pins: Options): Parcel | undefined {
  const outgoing = withdrawal(reader);
  if (!outgoing) return undefined;
  const channel = channelOf(reader.manifest!);
  requireProtection(reader.profile, channel, pins);
  return { outgoing, channel, token: passOf(reader, channel)?.token };
}
