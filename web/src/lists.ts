// What Python's built-in functions would do.

type Numbers = { reduce(step: (held: number, value: number) => number, start: number): number };

export const sum = (values: Numbers): number => values.reduce((held, value) => held + value, 0);
export const greatest = (values: Numbers): number => values.reduce((held, value) => Math.max(held, value), -Infinity);
export const clip = (value: number, low: number, high: number): number => Math.min(Math.max(value, low), high);

/** The first of equals. */
export const placeOfGreatest = (values: number[]): number => values.indexOf(greatest(values));

export function median(values: number[]): number {
  const sorted = Float64Array.from(values).sort();
  return (sorted[sorted.length >> 1] + sorted[(sorted.length - 1) >> 1]) / 2;
}

/** Through upper case, so that ß meets ss. */
export const casefold = (text: string): string => text.toLowerCase().toUpperCase().toLowerCase().replaceAll("ς", "σ");

export function once<T>(make: () => T): () => T {
  let made: T;
  return () => (made ??= make());
}
