// For what a site passes in.

import { fail } from "./errors";

export const MAX_ID_LENGTH = 2048;

export function itemId(item: unknown): string {
  const text = typeof item === "string" ? item.trim() : Number.isSafeInteger(item) ? `${item}` : "";
  if (!text || text.length > MAX_ID_LENGTH || !text.isWellFormed()) {
    fail("option", `An id must be a whole number, or text of 1 to ${MAX_ID_LENGTH} characters.`);
  }
  return text;
}

/** One id alone stands for a list of it. */
export const itemIds = (items: unknown): string[] => [items].flat().map(itemId);

export function number(name: string, value: unknown, low: number, high = 1e300, isWhole = false): number {
  if (typeof value !== "number" || !(low <= value && value <= high) || (isWhole && value % 1)) {
    fail(
      "option",
      `${name} must be a ${isWhole ? "whole " : ""}number from ${low}${high < 1e300 ? ` to ${high}` : ""}.`,
    );
  }
  return value;
}

/** The text "false" from a form must not pass for a yes. */
export function yesOrNo(answer: unknown): boolean {
  return typeof answer === "boolean" ? answer : fail("option", "Give true or false.");
}
