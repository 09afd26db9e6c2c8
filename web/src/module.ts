// The client as an ES module.

import { Device } from "./device/device";
import { facade } from "./facade";
import { once } from "./lists";
import { startPage } from "./page/start";
import type * as Public from "./public";

/** Does all that the script tag does: records this page, defines the elements, and shares at random times. */
export function start(options: Public.PageOptions = {}): Public.Page {
  return startPage(options, import.meta.url);
}

/** Just the device, for a site with a design of its own. It does nothing until it is called. */
export function open(options: Public.Options = {}): Public.Device {
  return facade(once(() => new Device(options, import.meta.url)));
}
