// The site's own id for whatever a page or a history calls an item. Mirrors device/naming.py.

import { greatest, once } from "../lists";
import { type Address, addressOf, bare, isAddress, unescaped } from "./address";
import type { Contents } from "./file";

/** Each item's place, by its id, its aliases, and an address that no other item has. */
export function numbersOf({ items, details }: Contents): Map<string, number> {
  const numbers = new Map<string, number>();
  const repeated = [""];
  details?.addresses?.forEach((address, place) => {
    if (numbers.has(address)) repeated.push(address);
    numbers.set(address, place);
  });
  for (const address of repeated) numbers.delete(address);
  details?.aliases?.forEach((aliases, place) => {
    for (const alias of aliases) numbers.set(alias, place);
  });
  for (let place = 0; place < items.length; place++) numbers.set(items[place], place);
  return numbers;
}

/** An alias or address becomes its item's id. An address that the site does not list is left bare. */
export function namer(items: string[], numbers: Map<string, number>): (item: string) => string {
  const named = new Map<string, string>();
  // Reading every address of a large catalogue would hold up the page, so a plain one is filed by its last word.
  const byEnding = once(() => {
    const filed = new Map<string | undefined, string[]>();
    for (const name of numbers.keys()) {
      if (!isAddress(name)) continue;
      const last = /^(?:https?:\/\/[\w.-]+)?(?:\/[\w-]+)*\/([\w-][\w.-]*)\/?$/.exec(name)?.[1];
      const ending = last ?? addressOf(name).segments.at(-1);
      filed.get(ending)?.push(name) ?? filed.set(ending, [name]);
    }
    return filed;
  });

  /** The item that fits most closely, unless another fits as well. */
  function find(address: Address): number | undefined {
    const names = byEnding().get(address.segments.at(-1)) ?? [];
    const fits = names.map((name) => closeness(addressOf(name), address));
    const best = Math.max(greatest(fits), 0);
    const closest = [...new Set(names.filter((_, place) => fits[place] === best).map((name) => numbers.get(name)))];
    return closest.length === 1 ? closest[0] : undefined;
  }

  return (item) => {
    if (!named.has(item)) {
      const place = numbers.get(item) ?? (isAddress(item) ? (find(addressOf(item)) ?? numbers.get(bare(item))) : -1);
      named.set(item, items[place ?? -1] ?? bare(item));
    }
    return named.get(item)!;
  };
}

/** Below 0 if it is another page. The address met may have more parameters than the one listed. */
function closeness(listed: Address, met: Address): number {
  const wanted = parameters(listed);
  const keys = new Set(wanted.values());
  const given = [...parameters(met)].filter(([, key]) => keys.has(key));
  const isSameSite = listed.site === met.site;
  const fits =
    listed.segments.join("/") === met.segments.join("/") &&
    (isSameSite || !listed.site || !met.site) &&
    given.length === wanted.size &&
    given.every(([pair]) => wanted.has(pair));
  return fits ? 2 * wanted.size + +isSameSite : -1;
}

/** From each pair to its key. The fragment counts as one more. */
function parameters({ tail }: Address): Map<string, string> {
  const [, query, fragment] = /\??([^#]*)(.*)/s.exec(tail)!;
  const pairs = query
    .replaceAll("+", " ")
    .split("&")
    .filter(Boolean)
    .map((part) => /([^=]*)=?(.*)/s.exec(part)!.slice(1).map(unescaped));
  if (fragment) pairs.push(["#", fragment]);
  return new Map(pairs.map((pair) => [JSON.stringify(pair), pair[0]]));
}
