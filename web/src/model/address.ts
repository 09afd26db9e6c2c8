// An id read as a web address, however it is spelled. Mirrors wire/address.py.

const ORIGIN =
  /^(?:((?:[a-z][a-z\d+.-]*:)?\/\/)|(?=(?:[^/?#@\s]*@)*(?:localhost|[\p{L}\p{N}_-]+(?:\.[\p{L}\p{N}_-]+)+)(?::\d+)?[/?]))(?:[^/?#]*@)?([^/?#]*)/iu;
const ONE_CHARACTER =
  /%[cd][\da-f]%[89ab][\da-f]|%e[\da-f](%[89ab][\da-f]){2}|%f[0-4](%[89ab][\da-f]){3}|%[\da-f]{2}/gi;

/** It has no login and no `;parameters`. Any part may be empty. */
export interface Address {
  scheme: string;
  host: string;
  /** The host, less "www." and the port. */
  site: string;
  path: string;
  /** Decoded, with dots resolved. */
  segments: string[];
  /** The query and the fragment, with their marks. */
  tail: string;
}

export function addressOf(text: string): Address {
  const [origin, scheme = "", named = ""] = ORIGIN.exec(text) ?? [""];
  const [, rest, tail] = /([^?#]*)(.*)/s.exec(text.slice(origin.length))!;
  const host = named.toLowerCase();
  const path = rest.replace(/;[^/\s]+/g, "");
  const segments: string[] = [];
  for (const segment of unescaped(path).split("/")) {
    if (segment === "..") segments.pop();
    else if (segment && segment !== ".") segments.push(segment);
  }
  return { scheme: scheme.toLowerCase(), host, site: host.replace(/^www\.|\.?(:\d*)?$/g, ""), path, segments, tail };
}

/** Ids such as "C#" and "Why?" are not. */
export const isAddress = (item: string): boolean => /\/|\?\S|[#;][\p{L}\p{N}_.-]+=/u.test(item);

/** Without the parts of an address that can hold a search, a session or a login. */
export function bare(item: string): string {
  if (!isAddress(item)) return item;
  const { scheme, host, path } = addressOf(item);
  return scheme + host + path || "/";
}

export function unescaped(text: string): string {
  const character = (escaped: string) => {
    try {
      return decodeURIComponent(escaped);
    } catch {
      return escaped.toLowerCase().replaceAll("%", "\\x");
    }
  };
  return text.replace(ONE_CHARACTER, character).normalize();
}
