// Taking a copy, and erasing.

import { h, type View } from "../ui/view";
import { button, note, type Scene, section } from "./scene";

export function data(scene: Scene): View {
  const { device, sharer, opened, say, tell } = scene;
  const isAsking = opened.has("erase");
  const download = async () => {
    const href = URL.createObjectURL(new Blob([await sharer.export()], { type: "application/json" }));
    Object.assign(document.createElement("a"), { href, download: "reading.json" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  };
  const erase = async () => {
    opened.delete("erase");
    tell((await sharer.sender.withdrawAfter(() => device.erase())) ? "erased" : "erasedNotWithdrawn");
  };
  // The button that asks becomes the one that cancels, so that a double press erases nothing.
  const ask = () => opened.delete("erase") || opened.add("erase");
  return section(
    scene,
    "dataHeading",
    h(
      "div",
      { class: "controls" },
      button(scene, say("export"), download),
      button(scene, say(isAsking ? "cancel" : "erase"), ask, { "aria-describedby": isAsking && "asked" }),
    ),
    isAsking &&
      h(
        "div",
        { class: "box" },
        note(say("eraseAsk"), "asked"),
        button(scene, say("eraseYes"), erase, { class: "main" }),
      ),
  );
}
