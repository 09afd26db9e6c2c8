// Describe what should be on the screen, and change only what differs, so that focus stays where it is.
// Text is only ever set as text, and styles as sheets, which the strictest Content-Security-Policy allows.

import { guarded } from "../errors";

type Properties = Record<string, unknown>;
export type View = { tag: string; properties: Properties; children: View[] } | string | false | undefined;

const given = new WeakMap<Node, Properties>();

export const h = (tag: string, properties: Properties = {}, ...children: (View | View[])[]): View => ({
  tag,
  properties,
  children: children.flat(),
});

export function render(parent: Node, views: View[]): void {
  views.forEach((view, place) => {
    const old = parent.childNodes[place];
    let node: Node = old;
    const isElement = typeof view === "object";
    if (old?.nodeName.toLowerCase() !== (isElement ? view.tag : "#text")) {
      node = isElement ? document.createElement(view.tag) : new Text();
      old ? parent.replaceChild(node, old) : parent.appendChild(node);
    }
    if (isElement) {
      render(node, view.children);
      update(node as HTMLElement, view.properties);
    } else if (node.nodeValue !== (view || "")) node.nodeValue = view || "";
  });
  while (parent.childNodes.length > views.length) parent.lastChild!.remove();
}

function update(element: HTMLElement, properties: Properties): void {
  for (const name in { ...given.get(element), ...properties }) {
    const value = properties[name];
    if (name.startsWith("on")) Object.assign(element, { [name]: value && guarded(value as () => void) });
    else if (name === "value" || name === "checked") Object.assign(element, { [name]: value });
    else if (value === undefined || value === false) element.removeAttribute(name);
    else if (element.getAttribute(name) !== `${value}`) element.setAttribute(name, `${value}`);
  }
  given.set(element, properties);
}

export function styled(host: HTMLElement, ...styles: string[]): ShadowRoot {
  const root = host.shadowRoot ?? host.attachShadow({ mode: "open" });
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(styles.join(""));
  root.adoptedStyleSheets = [sheet];
  return root;
}

/** Draws after each change, for as long as the element is in the page. */
export function follow(host: HTMLElement, draw: () => unknown): void {
  const listen = () => document.addEventListener("reticent-change", listener);
  const listener = () => (host.isConnected ? draw() : document.removeEventListener("reticent-change", listener));
  host.addEventListener("connected", listen);
  host.addEventListener("connected", listener);
  listen();
}
