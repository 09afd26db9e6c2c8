// All that the reader is told goes through here, so that it can be translated.

import type { Words } from "./public";
import english from "./words.json";

export type Values = Record<string, string | number>;

const translated: Words = {};

export function translate(words: Words): void {
  Object.assign(translated, words);
}

/** The page's language, unless the browser cannot read its tag. */
export function language(): string | undefined {
  try {
    return Intl.getCanonicalLocales(document.documentElement.lang)[0];
  } catch {
    return undefined;
  }
}

/** `values.count` picks the plural form. */
export function phrase(key: string, fallback: Words[string], values: Values = {}): string {
  const forms = translated[key] ?? fallback;
  const rules = () => new Intl.PluralRules(translated[key] ? language() : "en");
  const text = typeof forms === "string" ? forms : (forms[rules().select(+values.count)] ?? forms.other);
  return `${text}`.replace(/\{(\w+)\}/g, (mark, name) => values[name]?.toLocaleString(language()) ?? mark);
}

export const say = (key: keyof typeof english, values?: Values): string => phrase(key, english[key], values);
