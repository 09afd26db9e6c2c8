// Which items fall under a category, an address prefix or a topic. In doubt, one does. Mirrors wire/sensitive.py.

import { casefold } from "../lists";
import { type Address, addressOf, unescaped } from "../model/address";
import { TOPICS } from "./policy";

const BELOW = " > ";

export const isTopic = (name: string): boolean => (TOPICS as string[]).includes(name);
export const isPrefix = (name: string): boolean => name.startsWith("/") || !!addressOf(name).host;

/** The same whatever the letter case, Unicode form, spacing and mark between levels. */
export const plainName = (category: string): string => levels(category).join(BELOW);

/** The plain name, and each run of up to `depth` levels. */
export function namesOf(category: string, depth = 4): string[] {
  const all = levels(category);
  const runs = all.flatMap((_, first) =>
    Array.from({ length: depth }, (_, more) => all.slice(first, first + more + 1)),
  );
  return [all, ...runs].map((run) => run.join(BELOW)).filter(Boolean);
}

export class Withheld {
  readonly #categories: Set<string>;
  readonly #prefixes: [string, string][];
  readonly #topics: string[];
  readonly #depth: number;
  readonly #verdicts = new Map<string, boolean>();

  constructor(names: string[]) {
    const categories = names.filter((name) => !name.startsWith("/") && !name.includes("://")).map(plainName);
    this.#categories = new Set(categories);
    this.#prefixes = names
      .filter(isPrefix)
      .map(addressOf)
      .map((address) => [address.site, foldedPath(address)]);
    this.#topics = categories.filter(isTopic);
    this.#depth = Math.max(0, ...categories.map((name) => name.split(BELOW).length));
  }

  covers(labels: string[], addresses: string[]): boolean {
    return labels.some((label) => this.#coversLabel(label)) || addresses.some((text) => this.#coversAddress(text));
  }

  #coversLabel(label: string): boolean {
    const verdict =
      this.#verdicts.get(label) ??
      (this.#namesATopic(label) || namesOf(label, this.#depth).some((name) => this.#categories.has(name)));
    this.#verdicts.set(label, verdict);
    return verdict;
  }

  #coversAddress(text: string): boolean {
    if (!text || !(this.#prefixes.length || (this.#topics.length && text.includes("/")))) return false;
    const address = addressOf(text);
    const { site, segments, scheme } = address;
    // The last segment is the page's own name, in which a word says little.
    const sections = [...site.split(".").slice(0, -2), ...(segments.length > 1 ? segments.slice(0, -1) : segments)];
    if (text.includes("/") && sections.some((section) => this.#namesATopic(section))) return true;
    const path = foldedPath(address);
    return this.#prefixes.some(
      ([wanted, start]) =>
        (path.startsWith(start) && (site === wanted || !site || !wanted)) ||
        (!wanted && !scheme.endsWith("://") && `${site}/${path}`.startsWith(start)),
    );
  }

  #namesATopic(text: string): boolean {
    return !!folded(text)
      .match(/[\p{L}\p{N}]+/gu)
      ?.some((word) => this.#topics.includes(word));
  }
}

const folded = (text: string): string => casefold(text.normalize("NFKC")).normalize("NFKC");
const foldedPath = ({ segments, tail }: Address): string => folded(segments.join("/") + unescaped(tail));

const levels = (category: string): string[] =>
  folded(category)
    .split(/[/\\>›»|,;:]/)
    .map((level) => level.trim().replace(/\s+/g, " "))
    .filter(Boolean);
