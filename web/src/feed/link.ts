// A link that has its address only while it is being pressed. One that always had it could be prefetched, by the
// browser or by the page's speculation rules, and the server would learn the list.

const MIDDLE_BUTTON = 1;

/** Anything but HTTP or HTTPS could run script. */
export function webAddress(written: string | undefined): string | undefined {
  const url = written && URL.canParse(written, document.baseURI) ? new URL(written, document.baseURI) : undefined;
  return url && /^https?:$/.test(url.protocol) ? url.href : undefined;
}

/** The properties of an `a`. With no address, it only calls `opened`. */
export function link(address: string | undefined, opened: () => void) {
  const arm = ({ currentTarget }: Event) => address && (currentTarget as Element).setAttribute("href", address);
  return {
    role: "link",
    tabindex: 0,
    href: undefined,
    // A finger that lands on a card may only be scrolling.
    onpointerdown: (event: PointerEvent) => event.pointerType === "mouse" && arm(event),
    oncontextmenu: arm,
    onkeydown: (event: KeyboardEvent) => event.key === "Enter" && (address ? arm(event) : opened()),
    onclick(event: Event) {
      arm(event);
      opened();
    },
    onauxclick: (event: MouseEvent) => event.button === MIDDLE_BUTTON && opened(),
    onblur: ({ currentTarget }: Event) => (currentTarget as Element).removeAttribute("href"),
  };
}
