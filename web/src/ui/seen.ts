import { guarded } from "../errors";

/** Once, when the element first comes into view. */
export function whenSeen(element: Element, call: () => unknown): void {
  const observer = new IntersectionObserver((entries) => {
    if (!entries.some((entry) => entry.isIntersecting)) return;
    observer.disconnect();
    guarded(call)();
  });
  observer.observe(element);
}
