// <reticent-panel>, in the page or as a dialog. This bundle is loaded when one is first seen.

import { codeOf, guarded, report } from "../errors";
import type { Site } from "../page/site";
import { policyOf } from "../sharing/policy";
import theme from "../ui/theme.css";
import { follow, h, render, styled } from "../ui/view";
import { data } from "./data";
import { history, variety } from "./history";
import styles from "./panel.css";
import type { Key, Scene } from "./scene";
import { sharing } from "./sharing";
import english from "./words.json";

const FAULTS: Record<string, Key> = {
  storage: "storageError",
  server: "serverError",
  changed: "changedError",
  closed: "tooLate",
};

let dialog: HTMLDialogElement | undefined;

/** Without an element, it opens as a dialog. */
export async function mount(site: Site, element?: HTMLElement): Promise<void> {
  const { device } = site;
  const [sharer] = await Promise.all([device.sharer(), site.ready]);
  const isModal = !element;
  const host = element ?? document.createElement("div");
  if (isModal && dialog?.isConnected) return;
  const root = styled(host, theme, styles);
  const frame = root.appendChild(document.createElement(isModal ? "dialog" : "div"));
  const opened = new Set<string>();
  const proposed = {};
  const say: Scene["say"] = (key, values) => site.phrase(key, english[key], values);
  let told: Key | undefined;
  const tell = (key: Key) => {
    told = key;
  };

  const act: Scene["act"] = (change) => async (event) => {
    told = undefined;
    try {
      await change(event.currentTarget as HTMLInputElement);
    } catch (error) {
      report(error);
      tell(FAULTS[codeOf(error)] ?? "otherError");
    }
    await draw();
  };

  const draw = guarded(async () => {
    await sharer.sender.noteProtection().catch(report);
    const [reader, outlook] = await device.read((reader) => [reader, sharer.outlook(reader)] as const);
    const scene: Scene = {
      device,
      sharer,
      reader,
      policy: policyOf(reader.profile),
      outlook,
      opened,
      proposed,
      say,
      act,
      tell,
    };
    const close = isModal && h("button", { onclick: () => dialog?.close() }, say("close"));
    const focused = root.activeElement;
    const around = focused?.closest("section");
    render(frame, [
      h("div", { class: "top" }, h("h2", { id: "title" }, say("panelTitle")), close),
      h("p", { class: "note intro" }, say("intro")),
      history(scene),
      variety(scene),
      sharing(scene),
      data(scene),
      h("p", { role: "status" }, told && h("span", {}, say(told))),
    ]);
    // Whoever pressed a button that is now gone should not be thrown back to the start.
    if (focused && !focused.isConnected) around?.querySelector("h3")?.focus({ preventScroll: true });
  });

  follow(host, draw);
  if (frame instanceof HTMLDialogElement) {
    dialog = frame;
    host.className = "reticent-dialog";
    document.body.append(host);
    frame.setAttribute("aria-labelledby", "title");
    frame.onclose = () => host.remove();
  }
  await draw();
  if (isModal) dialog?.showModal();
}
