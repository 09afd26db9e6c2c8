// How the open epoch takes contributions, and whether that is as good as before.
// Mirrors wire/epoch_settings.py and device/protection.py.

import { type Bytes, encoded, unhex } from "../bytes";
import type { Manifest } from "../device/envelope";
import type { Profile, Protection } from "../device/state";
import { fail } from "../errors";
import type { Options } from "../public";
import type { Cells } from "./cells";

const SECONDED = "Reticent: the second server takes shares for ";

export interface Tokens {
  key: string;
  work_bits: number | null;
}

export interface Gateway {
  relay: string;
  key_id: number;
  key: string;
}

export interface Channel {
  manifest: Manifest;
  /** False while a split epoch waits for its cells. */
  isOpen: boolean;
  tokens?: Tokens | null;
  gateway?: Gateway | null;
  split?: { cells: Cells; first_key: string } | null;
}

const channels = new WeakMap<Manifest, Channel>();

export function channelOf(manifest: Manifest): Channel {
  if (!channels.has(manifest)) {
    const isSplit = manifest.channel === "split";
    const { epoch = manifest.epoch, tokens, gateway, split } = JSON.parse(manifest.settings ?? "{}");
    const isOpen = !isSplit || !!manifest.settings;
    const agrees = JSON.stringify(epoch) === JSON.stringify(manifest.epoch);
    if (!agrees || (isOpen && (isSplit !== !!split || isSplit !== !!manifest.second))) {
      fail("terms", "The epoch's settings do not agree with the rest of the server's file.");
    }
    channels.set(manifest, { manifest, isOpen, tokens, gateway, split });
  }
  return channels.get(manifest)!;
}

/** The settings' digest, if the second server has signed it. */
export async function secondedDigest({ settings, second }: Manifest): Promise<Bytes> {
  const digest = new Uint8Array(await crypto.subtle.digest("SHA-256", encoded(settings!)));
  const signed = Uint8Array.of(...encoded(SECONDED), ...digest, ...unhex(second!.share_key));
  const key = await crypto.subtle.importKey("raw", unhex(second!.key), "Ed25519", false, ["verify"]);
  const isSigned = await crypto.subtle.verify("Ed25519", key, unhex(second!.signature), signed);
  return isSigned ? digest : fail("terms", "The epoch's settings lack the second server's signature.");
}

export const protectionOf = ({ manifest, gateway }: Channel): Protection => ({
  isSplit: manifest.channel === "split",
  secondKey: manifest.second?.key,
  relay: gateway?.relay,
});

/** The most that the site has kept from itself, now or before. */
export function strongest({ protection: held }: Profile, channel: Channel): Protection {
  const { isSplit, secondKey, relay } = protectionOf(channel);
  return { isSplit: held?.isSplit || isSplit, secondKey: held?.secondKey ?? secondKey, relay: held?.relay ?? relay };
}

export function requireProtection(profile: Profile, channel: Channel, pins: Options): void {
  const [offered, held] = [protectionOf(channel), strongest(profile, channel)];
  if (!channel.isOpen) fail("terms", "The site is between two epochs, and takes nothing for now.");
  if ((pins.secondKey && pins.secondKey.toLowerCase() !== offered.secondKey) || (pins.relay && !offered.relay)) {
    fail("terms", "The site does not use the second server or the relay that this page names.");
  }
  const hasOtherSecond = held.isSplit !== offered.isSplit || (!pins.secondKey && held.secondKey !== offered.secondKey);
  if (hasOtherSecond || (!pins.relay && held.relay !== offered.relay)) {
    fail("channel", "The site has dropped or changed its second server or its relay, and the reader has not agreed.");
  }
}
