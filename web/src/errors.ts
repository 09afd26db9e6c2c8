import type { ErrorCode, Events } from "./public";

const NAME = "ReticentError";

/** No message may quote an item. */
export function fail(code: ErrorCode, message: string): never {
  throw Object.assign(Error(message), { name: NAME, code });
}

/** By name, since each bundle has its own copy of this file. */
export function codeOf(error: unknown): ErrorCode {
  return (error as Error)?.name === NAME ? (error as { code: ErrorCode }).code : "unexpected";
}

export function announce<Name extends keyof Events>(from: EventTarget, name: Name, detail: Events[Name]["detail"]) {
  from.dispatchEvent(new CustomEvent(name, { detail, bubbles: true, composed: true }));
}

/** Where every failure ends, so that none reaches the host page's own handlers. */
export function report(error: unknown): undefined {
  const message = String((error as Error)?.message);
  console.warn(`Reticent: ${message}`);
  announce(document, "reticent-error", { code: codeOf(error), message });
}

export function guarded<Given extends unknown[], T>(call: (...given: Given) => T) {
  return async (...given: Given): Promise<Awaited<T> | undefined> => {
    try {
      return await call(...given);
    } catch (error) {
      return report(error);
    }
  };
}
