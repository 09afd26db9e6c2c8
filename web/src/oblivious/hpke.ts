/** Encryption to a public key: HPKE (RFC 9180) in its base mode, with X25519, HKDF-SHA256 and AES-128-GCM. */

import { Aes128Gcm, CipherSuite, DhkemX25519HkdfSha256, HkdfSha256, type SenderContext } from "@hpke/core";
import { concatBytes } from "@noble/hashes/utils.js";

export const KEY_BYTES = 32;
export const suite = new CipherSuite({
  kem: new DhkemX25519HkdfSha256(),
  kdf: new HkdfSha256(),
  aead: new Aes128Gcm(),
});

/** The one-time public key, then the ciphertext. */
export async function seal(
  publicKey: Uint8Array,
  info: Uint8Array,
  aad: Uint8Array,
  plaintext: Uint8Array,
): Promise<Uint8Array<ArrayBuffer>> {
  const context = await senderContext(publicKey, info);
  return concatBytes(new Uint8Array(context.enc), new Uint8Array(await context.seal(plaintext, aad)));
}

/** WebKitGTK fails to make about one key in 250, and so is asked again. */
export async function senderContext(publicKey: Uint8Array, info: Uint8Array): Promise<SenderContext> {
  const recipientPublicKey = await suite.kem.deserializePublicKey(publicKey);
  const attempt = () => suite.createSenderContext({ recipientPublicKey, info });
  return attempt().catch(attempt).catch(attempt).catch(attempt);
}
