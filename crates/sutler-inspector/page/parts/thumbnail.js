// Fetches the thumbnails that are in view, few at a time: the game draws each, and the browser has
// only six connections to it.

import { address, naming } from "../api.js";
import { h } from "../dom.js";

const SIDE = 128;
const AT_ONCE = 2;

/** @type {Set<HTMLImageElement>} */
const inView = new Set();
let inFlight = 0;

const observer = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) inView[isIntersecting ? "add" : "delete"](/** @type {HTMLImageElement} */ (target));
  fetchMore();
});

function fetchMore() {
  for (const image of inView) {
    if (inFlight >= AT_ONCE) return;
    inView.delete(image);
    observer.unobserve(image);
    if (!image.isConnected) continue;
    inFlight++;
    image.onload = image.onerror = () => {
      image.toggleAttribute("data-arrived", image.naturalWidth > 0);
      inFlight--;
      fetchMore();
    };
    image.src = image.dataset.source ?? "";
  }
}

/** @param {Row} asset */
export const thumbnail = (asset) =>
  h("img", {
    key: asset.stamp, alt: "", "data-source": address("picture", { ...naming(asset), fit: SIDE, stamp: asset.stamp }),
    drawn: (/** @type {HTMLImageElement} */ image) => image.src || observer.observe(image),
  });
