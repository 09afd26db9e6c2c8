// Whether to believe a server's file. Mirrors wire/publication.py. This bundle is loaded if the tag has a key.

import { type Bytes, encoded, unhex } from "../bytes";
import { fail } from "../errors";
import { SIGNATURE_BYTES, unwrap } from "./envelope";

const ENDORSEMENT = "Reticent: the next signing key is ";

/** It must be signed by the key, or by one that the key handed over to, and go back on no file that is held. */
export async function verify(file: Bytes, key: string, held: (Bytes | undefined)[]): Promise<void> {
  if (!/^[\da-f]{64}$/.test(key)) fail("option", "key must be 64 hexadecimal digits.");
  const { signers = [], version = 0 } = unwrap(file)[0] ?? {};
  const keys = signers.map((signer) => signer.key);
  const earlier = held.flatMap((each) => (each && unwrap(each)[0]) ?? []);
  if (earlier.some((manifest) => manifest.version > version)) fail("model", "An older model file was refused.");
  const trusted = [key, ...earlier.map((manifest) => manifest.signers.at(-1)!.key)];
  if (!trusted.every((each) => keys.includes(each))) fail("model", "The model file is not signed with the site's key.");
  for (let place = keys.indexOf(key); place < keys.length; place++) {
    const successor = signers[place + 1];
    const [signature, signed] = successor
      ? [unhex(successor.endorsement), encoded(ENDORSEMENT + successor.key)]
      : [file.subarray(-SIGNATURE_BYTES), file.subarray(0, -SIGNATURE_BYTES)];
    const signer = await crypto.subtle.importKey("raw", unhex(keys[place]), "Ed25519", false, ["verify"]);
    if (!(await crypto.subtle.verify("Ed25519", signer, signature, signed))) {
      fail("model", "The model file has a bad signature.");
    }
  }
}
