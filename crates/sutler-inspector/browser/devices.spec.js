// Video memory and streamed assets. The example game streams nothing, so the streamed ones are made up here.

import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { GAME, press, region, tab, test } from "./fixtures.js";

test("video memory is charted for a device that streams nothing", async ({ page, start }) => {
  await page.goto((await start(GAME, ["assets"])).url);
  await tab(page, "Devices");
  await expect(region(page, "Video memory").locator(".legend")).toContainText(/not streamed [\d.,]+ [KM]iB/);
  await expect(region(page, "Streamed assets")).toContainText("Nothing is streamed");
});

test("streamed assets show their levels, and their names and errors stay text", async ({ page, start }) => {
  const error = { file: null, needed_by: [], message: "<b>damaged</b>", remedy: null };
  const levels = { device: 1, wanted: 0, wanted_pixels: 2048, resident: 2, resident_pixels: 512, blur: 2, bytes: 4096, error: null };
  const assets = [{ ...levels, kind: "texture", descriptor: "<i>rock.png", error }, { ...levels, kind: "scene", descriptor: "tower.glb" }];
  await page.route("**/api/devices", async (route) => {
    const { devices } = await (await route.fetch()).json();
    await route.fulfill({ json: { devices: devices.map((device) => ({ ...device, streamed: 250 })) } });
  });
  await page.route("**/api/streamed?*", (route) => route.fulfill({ json: { total: 250, blurred: 2, is_complete: true, assets } }));
  await page.goto(`${(await start(GAME, ["assets"])).url}#devices`);
  const list = region(page, "Streamed assets");
  await expect(list.locator("tbody tr")).toHaveText([
    /<i>rock\.png<b>damaged<\/b>texture2,048 px512 px2 levels4 KiB/,
    /tower\.glbscenelevel 0level 22 levels4 KiB/,
  ]);
  expect((await new AxeBuilder({ page }).withTags(["wcag2a", "wcag2aa"]).analyze()).violations).toEqual([]);

  const asks = (query, act) => Promise.all([page.waitForRequest((request) => request.url().includes(query)), act()]);
  await asks("sort=blur&descending=true&offset=100", () => press(list, "Next"));
  await asks("sort=bytes&descending=true&limit", () => press(list, "Memory"));
  await asks("search=rock", () => list.getByRole("searchbox").fill("rock"));
  await page.unrouteAll({ behavior: "ignoreErrors" });
});
