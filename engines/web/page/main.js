// Fetches the pack that suits the GPU, and draws each of its images as Sutler loads it.

import { familiesOfWebGl, fetchPack } from "./families.js";
import init, { Gallery } from "./pkg/gallery.js";

/** A game asks the context that it draws with. `?gpu=astc,etc2` stands in for a phone. */
function gpuFamilies() {
  const told = new URLSearchParams(location.search).get("gpu");
  if (told !== null) return told.split(",").filter((family) => family !== "");
  return familiesOfWebGl(document.createElement("canvas").getContext("webgl2"));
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
  const families = gpuFamilies();
  const [pack] = await Promise.all([fetchPack("game", families), init()]);
  const gallery = new Gallery(pack, families);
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
