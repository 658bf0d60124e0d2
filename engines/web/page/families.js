// Learns which families of block formats the GPU takes, and fetches the pack for one of them.

/** What WebGPU and WebGL 2 must offer for each family, in the order that they are preferred. */
const FAMILIES = [
  {
    name: "bc",
    feature: "texture-compression-bc",
    extensions: [
      "WEBGL_compressed_texture_s3tc",
      "WEBGL_compressed_texture_s3tc_srgb",
      "EXT_texture_compression_rgtc",
      "EXT_texture_compression_bptc",
    ],
  },
  {
    name: "astc",
    feature: "texture-compression-astc",
    extensions: ["WEBGL_compressed_texture_astc"],
  },
  {
    name: "etc2",
    feature: "texture-compression-etc2",
    extensions: ["WEBGL_compressed_texture_etc"],
  },
];

/** @param {{ features: { has(feature: string): boolean } }} adapter Or a `GPUDevice`. */
export function familiesOfWebGpu(adapter) {
  return FAMILIES.filter(({ feature }) => adapter.features.has(feature)).map(({ name }) => name);
}

/** @param {WebGL2RenderingContext | null} gl */
export function familiesOfWebGl(gl) {
  const offered = gl?.getSupportedExtensions() ?? [];
  const taken = FAMILIES.filter(({ extensions }) => extensions.every((it) => offered.includes(it)));
  return taken.map(({ name }) => name);
}

/**
 * Fetches `NAME.FAMILY.pak` for the first of `families` that the host has. Failing that it takes
 * another family's, whose blocks are then decoded, or else `NAME.pak`.
 *
 * @param {string} name
 * @param {string[]} families
 */
export async function fetchPack(name, families) {
  for (const family of new Set([...families, ...FAMILIES.map((it) => it.name)])) {
    const response = await fetch(`${name}.${family}.pak`);
    if (!isMissing(response)) return bytesOf(response);
  }
  return bytesOf(await fetch(`${name}.pak`));
}

/**
 * A bucket answers 403 for a file that it lacks, and the host of a one-page site sends that page.
 *
 * @param {Response} response
 */
function isMissing(response) {
  const isPage = response.ok && response.headers.get("Content-Type")?.startsWith("text/html");
  return isPage || response.status === 403 || response.status === 404;
}

/** @param {Response} response */
async function bytesOf(response) {
  if (!response.ok) throw new Error(`cannot fetch ${response.url}: status ${response.status}`);
  return new Uint8Array(await response.arrayBuffer());
}
