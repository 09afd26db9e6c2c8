// The strip at the top of the demo. It plays the part of a site's consent banner, and ticks off the steps.

const { reticent } = window;
const READS = 3;

const step = (id) => document.getElementById(id);

async function tick() {
  const [{ remember, share }, ratings] = await Promise.all([reticent.status(), reticent.ratings()]);
  const reads = remember ? [...ratings.values()].filter(({ source }) => source !== "disliked").length : 0;
  step("remember").classList.toggle("done", remember);
  step("read").classList.toggle("done", reads >= READS);
  step("read").querySelector("span").textContent = reads && reads < READS ? `(${reads} so far)` : "";
  step("share").classList.toggle("done", share && !!(await reticent.shared()));
}

step("remember").querySelector("button").onclick = async () => {
  // A yes that only repeats the banner's last answer would not undo a no given in the panel.
  if (!(await reticent.status()).remember) await reticent.remember(false);
  await reticent.remember(true);
};
step("share").querySelector("button").onclick = () => reticent.openPanel();
document.addEventListener("reticent-change", tick);
tick();
