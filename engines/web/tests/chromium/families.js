// Stands in for the page's script, and shows the families of Chromium's GPU and of three others.

import { familiesOfWebGl, familiesOfWebGpu } from "./families.js";

const gl = document.createElement("canvas").getContext("webgl2");
const fewer = gl.getSupportedExtensions().filter((name) => !/bptc|_etc/.test(name));
const features = new Set(["texture-compression-etc2", "texture-compression-astc"]);
document.body.textContent = [
  `software: ${familiesOfWebGl(gl)}`,
  `no BC7: ${familiesOfWebGl({ getSupportedExtensions: () => fewer })}`,
  `none: ${familiesOfWebGl(null)}`,
  `phone: ${familiesOfWebGpu({ features })}`,
].join("; ");
document.body.ariaBusy = "false";
