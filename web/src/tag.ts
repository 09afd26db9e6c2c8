// The client as a script tag. Its options are the tag's data attributes.

import { guarded } from "./errors";
import { startPage } from "./page/start";

guarded(() => {
  const { src, dataset } = document.currentScript as HTMLScriptElement;
  const waiting = (window as { reticent?: unknown }).reticent;
  if (customElements.get("reticent-feed")) return;
  const reticent = startPage({ ...dataset, remember: /^(|true)$/i.test(dataset.remember ?? "no") }, src);
  Object.assign(window, { reticent });
  if (Array.isArray(waiting)) reticent.push(...waiting);
})();
