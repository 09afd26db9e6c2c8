// The client as a script tag. Its options are the tag's data attributes.

import { guarded } from "./errors";
import { startPage } from "./page/start";

guarded(() => {
  const { src, dataset } = document.currentScript as HTMLScriptElement;
  startPage({ ...dataset, remember: /^(|true)$/i.test(dataset.remember ?? "no") }, src);
})();
