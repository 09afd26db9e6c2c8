export type Bytes = Uint8Array<ArrayBuffer>;

export const encoded = (text: string): Bytes => new TextEncoder().encode(text);
export const decoded = (bytes: Bytes): string => new TextDecoder().decode(bytes);
export const hex = (bytes: Bytes): string => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
export const unhex = (text: string): Bytes => Uint8Array.from(text.match(/../g) ?? [], (two) => parseInt(two, 16));
export const randomBytes = (length: number): Bytes => crypto.getRandomValues(new Uint8Array(length));

export const uint32At = (bytes: Bytes, offset: number): number =>
  new DataView(bytes.buffer, bytes.byteOffset).getUint32(offset, true);

export const startsWith = (bytes: Bytes, magic: string): boolean => decoded(bytes.subarray(0, magic.length)) === magic;
