// From events to ratings, by Chan's formula. Mirrors device/interest.py.

import { greatest, median } from "../lists";
import type { Interest } from "../public";
import { DAY, type Event } from "./state";

export const LONGEST_VISIT = 600;

/** Opening a page counts in its favour, however briefly. Only the reader can count against it. */
export const isLike = ({ source, rating }: Omit<Interest, "last">): boolean => source === "read" || rating > 2.5;

interface Usage {
  visits: number;
  last: number;
  /** The best visit's time for each unit of size. */
  pace: number;
  links: number;
  favourite: number;
  verdict?: Omit<Interest, "last">;
}

export function interests(events: Event[], now: number): Map<string, Interest> {
  const usages = usagesIn(events);
  const start = Math.min(events[0]?.at, now - DAY);
  const most = (key: "visits" | "pace") => greatest(Array.from(usages.values(), (usage) => usage[key])) || 1;
  const [mostVisits, slowest] = [most("visits"), most("pace")];
  return new Map(
    Array.from(usages, ([item, { visits, last, pace, links, favourite, verdict }]) => {
      const recency = Math.min((last - start) / (now - start), 1);
      const interest = 1 + 2 * favourite + recency + 2 * (visits / mostVisits) * (pace / slowest) + links;
      return [item, { ...(verdict ?? { rating: 1 + (4 * (interest - 1)) / 6, source: "read" }), last }];
    }),
  );
}

function usagesIn(events: Event[]): Map<string, Usage> {
  const usualSize = median(events.flatMap(({ size }) => size ?? [])) || 1;
  const usages = new Map<string, Usage>();
  for (const { item, kind, at, seconds = 0, size = usualSize, links = 0, stars } of events) {
    const usage = usages.get(item) ?? { visits: 0, last: 0, pace: 0, links: 0, favourite: 0 };
    usages.set(item, usage);
    usage.last = at;
    if (kind === "visit") {
      usage.visits++;
      usage.pace = Math.max(usage.pace, Math.min(seconds, LONGEST_VISIT) / size);
      usage.links = Math.max(usage.links, links);
    } else if (kind === "favourite") {
      usage.favourite = 1;
      if (usage.verdict && !isLike(usage.verdict)) usage.verdict = undefined;
    } else {
      usage.verdict = stars ? { rating: stars, source: "rated" } : { rating: 1, source: "disliked" };
    }
  }
  return usages;
}
