// The example game, running in a window.

import { expect } from "@playwright/test";
import { execFileSync } from "node:child_process";
import { GAME, SUTLER, choose, download, names, panel, press, region, shown, tab, test } from "./fixtures.js";

test("a save appears live, and the page says who holds the asset", async ({ page, start, project }) => {
  await page.goto((await start(GAME, ["assets"])).url);
  await choose(page, "tuning.toml");
  await expect(region(page, "Held by")).toContainText("in the game’s code");
  project.write("tuning.toml", `${project.read("tuning.toml", "utf8")}# Saved just now\n`);
  await expect(panel(page).locator("pre")).toContainText("Saved just now");
  project.write("tuning.toml", "gravity = ");
  await expect(panel(page)).toContainText("the game keeps the version before");

  await choose(page, "art/pedlar.png");
  await expect(panel(page)).toContainText("on the device");
  await expect.poll(() => shown(page)).toHaveProperty("hash");
  const { hash, width } = await shown(page);
  project.write("art/pedlar.png", project.read("../mods/winter-coat/art/pedlar.png"));
  await expect.poll(() => shown(page)).toEqual(expect.objectContaining({ width, hash: expect.not.closeTo(hash) }));
});

test("a setting that would keep a level from loading says so", async ({ page, start }) => {
  await page.goto((await start(GAME, ["assets"])).url);
  await choose(page, "art/meadow_tiles.png");
  await expect(region(page, "Held by")).toContainText("world");
  await page.getByLabel("max_size").fill("16");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toContainText(/levels\/world.* will no longer load/);
});

test("loads are on a timeline, with the line that blocked, uploads and prefetches", async ({ page, start, project }) => {
  await page.goto(`${(await start(GAME, ["assets", "--demo", "1000000", "--stay"])).url}#loads`);
  const stall = region(page, "Blocking loads").getByRole("row", { name: /road\.rs:\d+/ }).first();
  await expect(stall).toContainText("stalled a frame");
  await expect(region(page, "Prefetches").getByText("hit", { exact: true }).first()).toBeVisible();

  await press(page, "All");
  const about = region(page, "Slowest in view").locator("header p");
  const whole = await about.textContent();
  await press(stall, "Show");
  await expect(about).not.toHaveText(whole);
  const canvas = page.locator("canvas");
  await expect(canvas).toBeFocused();
  // The frame's lane is the first under that of the queue, and its blocks are along its top.
  await canvas.hover({ position: { x: 75 + (await canvas.boundingBox()).width / 2, y: 67 } });
  await expect(page.locator(".tip")).toContainText(/blocked.*road\.rs/);
  for (let step = 0; step < 20; step++) await page.keyboard.press("-");
  await expect.poll(async () => parseInt((await about.textContent()).slice(3))).toBeGreaterThanOrEqual(parseInt(whole.slice(3)));

  expect(await download(page, "Export for Perfetto", `${project.root}/trace.json`)).toMatch(/\.json$/);
  const names = JSON.parse(project.read("../trace.json")).traceEvents.map(({ name }) => name);
  expect(names).toEqual(expect.arrayContaining(["levels/world.ldtk", "uploaded art/pedlar.png"]));
});

test("a recording is saved, and replays", async ({ page, start, project }) => {
  await page.goto((await start(GAME, ["assets"])).url);
  await press(page, "Record");
  await press(page, "Stop recording");
  expect(await download(page, "Save trace", `${project.root}/play.trace`)).toMatch(/\.trace$/);
  expect(execFileSync(SUTLER, ["replay", "play.trace", "--budget", "2MiB", "--json"], { cwd: project.root, encoding: "utf8" })).toContain("strategy");
});

test("the page outlives the game, and acts on its next run", async ({ page, start, project }) => {
  const first = await start(GAME, ["assets"]);
  await page.goto(first.url);
  await choose(page, "sounds/win.wav");
  await first.stop();
  await expect(page.getByRole("alert")).toContainText("not answering");
  await expect(names(page)).toHaveText(["sounds/win.wav"]);
  await press(page, "Pin");
  await expect(page.getByRole("status")).toContainText("did not answer");

  project.write("old/sounds/win.wav", project.read("sounds/win.wav"));
  await start(GAME, ["assets"], first.port);
  await expect(page.getByRole("alert")).toHaveCount(0);
  await expect(names(page)).toHaveCount(2);
  await press(page, "Pin");
  await expect(region(page, "Held by")).toContainText("pinned");
  await tab(page, "Memory");
  await expect(page.getByRole("group", { name: "In use" })).toContainText("of 2 MiB");
});
