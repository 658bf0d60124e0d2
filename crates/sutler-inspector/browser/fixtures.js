// A project in a folder of its own, and the programs that serve its inspector.

import { test as base, expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import path from "node:path";
import { createInterface } from "node:readline";

export const checkout = path.resolve(import.meta.dirname, "../../..");
export const SUTLER = process.env.SUTLER ?? `${checkout}/target/debug/sutler`;
export const GAME = process.env.GAME ?? `${checkout}/engines/target/debug/lantern-road`;

export const test = base.extend({
  /** A copy of the example game, with its `assets` and `mods`. */
  // eslint-disable-next-line no-empty-pattern -- Playwright reads what a fixture needs from the pattern.
  project: async ({}, use, testInfo) => {
    const root = testInfo.outputPath();
    for (const folder of ["assets", "mods"]) fs.cpSync(`${checkout}/examples/game/${folder}`, `${root}/${folder}`, { recursive: true });
    const at = (name) => path.join(root, "assets", name);
    const write = (name, content) => {
      fs.mkdirSync(path.dirname(at(name)), { recursive: true });
      fs.writeFileSync(at(name), content);
    };
    await use({ root, write, read: (name, encoding) => fs.readFileSync(at(name), encoding) });
  },

  /** Starts a program in the project, and waits until it has said where its inspector is. */
  start: async ({ project }, use) => {
    const stops = [];
    await use(async (program, args, port = 0) => {
      const child = spawn(program, [...args, "--port", port], { cwd: project.root, stdio: ["ignore", "pipe", "inherit"] });
      const ended = once(child, "exit");
      const stop = () => child.kill() && ended;
      stops.push(stop);
      for await (const line of createInterface(child.stdout)) {
        const url = line.match(/http:\S+/)?.[0];
        if (url) return { url, port: new URL(url).port, stop };
      }
      throw new Error(`${program} ended without an inspector`);
    });
    await Promise.all(stops.map((stop) => stop()));
  },

  /** Fails a test in which a script throws, the page's policy is broken, or the page goes elsewhere. */
  page: async ({ page }, use) => {
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => /Content Security Policy/i.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => /^(blob:)?http:\/\/127\.0\.0\.1:/.test(request.url()) || request.url().startsWith("data:") || faults.push(request.url()));
    await use(page);
    expect(faults).toEqual([]);
  },
});

export const tab = (page, name) => page.getByRole("navigation", { name: "Pages" }).getByRole("link", { name }).click();
export const press = (scope, name) => scope.getByRole("button", { name, exact: true }).click();
export const region = (page, name) => page.getByRole("region", { name, exact: true });
export const panel = (page) => page.getByRole("complementary", { name: "Asset" });
export const names = (page) => region(page, "Assets").locator("tbody .name");

export async function choose(page, descriptor) {
  await page.getByRole("searchbox").fill(descriptor);
  await names(page).getByText(descriptor.split("/").at(-1), { exact: true }).first().click();
  await expect(panel(page).getByRole("heading", { level: 2 })).toHaveText(descriptor.split("/").at(-1));
}

/** The size of the picture that an image element shows, and a hash of its pixels. */
export const pixelsOf = (element) =>
  element.evaluate((image) => {
    if (!image.complete || !image.naturalWidth) return {};
    const { naturalWidth: width, naturalHeight: height } = image;
    const pen = new OffscreenCanvas(width, height).getContext("2d");
    pen.drawImage(image, 0, 0);
    const { data } = pen.getImageData(0, 0, width, height);
    const isGrey = data.every((value, at) => at % 4 === 3 || value === data[at - (at % 4)]);
    return { width, isGrey, colours: new Set(new Uint32Array(data.buffer)).size, hash: data.reduce((hash, value) => (hash * 31 + value) | 0, 0) };
  });

export const shown = (page) => pixelsOf(panel(page).locator("figure img"));

export async function download(page, name, file) {
  const started = page.waitForEvent("download");
  await page.getByRole("link", { name }).click();
  await (await started).saveAs(file);
  return (await started).suggestedFilename();
}
