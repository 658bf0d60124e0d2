// Fetches game.pak, and draws each of its images as Sutler loads it.

import init, { Gallery } from "./pkg/gallery.js";

/** @param {string} url */
async function fetchBytes(url) {
  const response = await fetch(url);
  if (!response.ok) throw new Error(`cannot fetch ${url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}

/** @param {import("./pkg/gallery.js").Picture} picture */
function draw(picture) {
  const image = new ImageData(new Uint8ClampedArray(picture.rgba), picture.width);
  const canvas = document.body.appendChild(document.createElement("canvas"));
  Object.assign(canvas, { title: picture.path, width: image.width, height: image.height });
  canvas.getContext("2d")?.putImageData(image, 0, 0);
  picture.free();
}

/** @param {unknown} error */
function showError(error) {
  document.body.appendChild(document.createElement("pre")).textContent = String(error);
}

async function main() {
  const [pack] = await Promise.all([fetchBytes("game.pak"), init()]);
  const gallery = new Gallery(pack);
  while (gallery.remaining > 0) {
    await new Promise(requestAnimationFrame);
    gallery.update();
    try {
      for (let picture; (picture = gallery.take()); ) draw(picture);
    } catch (error) {
      showError(error);
    }
  }
  gallery.free();
}

await main().catch(showError);
document.body.ariaBusy = "false";
