/** Binary HTTP (RFC 9292), as a client needs it: write a request, read a response. */

import { concatBytes } from "@noble/hashes/utils.js";
import { Cursor } from "./cursor";

export type Fields = [name: string, value: string][];

export interface BinaryRequest {
  method: string;
  scheme: string;
  authority: string;
  path: string;
  headers?: Fields;
  body?: Uint8Array;
}

export interface BinaryResponse {
  status: number;
  /** Names are in lower case. */
  headers: Fields;
  body: Uint8Array;
}

const REQUEST = 0;
const RESPONSE = 1;
const INDETERMINATE_RESPONSE = 3;
const MAX_PARTS = 20_000;
const TOKEN = /^[-!#$%&'*+.^_`|~\w]+$/;
const NOT_A_VALUE = /^[ \t]|[ \t]$|[\0\r\n\u0100-\uffff]/;

/** Encryption hides everything but the length, which `padTo` makes the same for all shorter requests. */
export function encodeRequest(request: BinaryRequest, padTo = 0): Uint8Array<ArrayBuffer> {
  const { method, scheme, authority, path, headers = [], body = new Uint8Array() } = request;
  if (!TOKEN.test(method) || /[^!-~]/.test(scheme + authority + path)) {
    throw new Error("The method or the address of the request has a character that HTTP forbids.");
  }
  const lines = concatBytes(...checked(headers).flat().map(text));
  const control = [method, scheme, authority, path].map(text);
  const message = concatBytes(varint(REQUEST), ...control, varint(lines.length), lines, varint(body.length), body);
  const padded = new Uint8Array(Math.max(message.length + 1, padTo)); // the first zero says that there are no trailers
  padded.set(message);
  return padded;
}

/** Informational responses and trailers are passed over. */
export function decodeResponse(data: Uint8Array): BinaryResponse {
  const reader = new Reader(data);
  let status = reader.varint();
  for (; status >= 100 && status < 200; status = reader.varint()) reader.fields();
  if (status < 200 || status >= 600) throw new Error("The status of a final response must be from 200 to 599.");
  // A message may stop before any of its sections.
  const headers = reader.left ? reader.fields() : [];
  const body = reader.left ? reader.body() : new Uint8Array();
  if (reader.left) reader.fields();
  if (reader.take(reader.left).some(Boolean)) {
    throw new Error(`${reader.name} is followed by something other than padding.`);
  }
  return { status, headers, body };
}

function checked(fields: Fields): Fields {
  if (fields.some(([name, value]) => !TOKEN.test(name) || NOT_A_VALUE.test(value))) {
    throw new Error("A field of the message has a name or a value that HTTP forbids.");
  }
  return fields.map(([name, value]) => [name.toLowerCase(), value]);
}

function text(value: string): Uint8Array {
  const bytes = Uint8Array.from(value, (character) => character.charCodeAt(0));
  return concatBytes(varint(bytes.length), bytes);
}

/** The first two bits give its width. Nothing sent here comes near the gigabyte that would take eight bytes. */
function varint(number: number): Uint8Array {
  if (number < 1 << 6) return Uint8Array.of(number);
  if (number < 1 << 14) return Uint8Array.of(0x40 | (number >> 8), number);
  return Uint8Array.of(0x80 | (number >> 24), number >> 16, number >> 8, number);
}

class Reader extends Cursor {
  private parts = 0;
  private readonly hasLengths: boolean;

  constructor(data: Uint8Array) {
    super(data, "The binary HTTP message");
    const framing = this.varint();
    this.hasLengths = framing === RESPONSE;
    if (!this.hasLengths && framing !== INDETERMINATE_RESPONSE) throw new Error(`${this.name} is not a response.`);
  }

  varint(): number {
    if (++this.parts > MAX_PARTS) throw new Error(`${this.name} has too many parts.`);
    const first = this.number(1);
    return this.number((1 << (first >> 6)) - 1, first & 63);
  }

  fields(): Fields {
    const fields: Fields = [];
    if (this.hasLengths) {
      const end = this.varint() + this.position;
      while (this.position < end) fields.push([this.text(), this.text()]);
      if (this.position > end) throw new Error(`${this.name} has a field that is longer than its section.`);
    } else {
      for (let name = this.text(); name; name = this.text()) fields.push([name, this.text()]);
    }
    return checked(fields);
  }

  body(): Uint8Array {
    if (this.hasLengths) return this.take(this.varint());
    const chunks = [];
    for (let length = this.varint(); length; length = this.varint()) chunks.push(this.take(length));
    return concatBytes(...chunks);
  }

  private text(): string {
    return this.take(this.varint()).reduce((text, byte) => text + String.fromCharCode(byte), "");
  }
}
