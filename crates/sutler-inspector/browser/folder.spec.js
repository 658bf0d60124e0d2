// `sutler serve` on a folder.

import AxeBuilder from "@axe-core/playwright";
import { expect } from "@playwright/test";
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { SUTLER, checkout, choose, download, names, panel, pixelsOf, press, region, shown, tab, test } from "./fixtures.js";

const TETRAHEDRON = "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 1 4 3\nf 2 3 4\n";
const PAGES = ["Assets", "Memory", "Loads", "Problems", "Libraries", "Settings"];

async function serve(page, start, ...more) {
  const server = await start(SUTLER, ["serve", "assets", ...more]);
  await page.goto(server.url);
  await expect(names(page).first()).toBeVisible();
  return server;
}

async function loadAll(page) {
  await press(page, "Load these");
  await expect(region(page, "Assets").getByText(/^(unloaded|queued|loading)$/)).toHaveCount(0);
}

test("assets are listed at once, and can be searched, filtered, sorted and paged", async ({ page, start, project }) => {
  for (let number = 100; number < 220; number++) project.write(`zone/${number}.txt`, "text");
  await serve(page, start);
  await expect(page.getByText("145 assets")).toBeVisible();
  await press(page, "Next");
  await expect(names(page)).toHaveCount(45);

  await page.getByRole("searchbox").pressSequentially("SKY art");
  await expect(names(page)).toHaveText(["cavern", "forest", "meadow", "summit"].map((name) => `art/${name}_sky.png`));
  await page.getByRole("searchbox").fill("");
  await page.getByLabel("Kind").selectOption("sound");
  await press(page, "File");
  await expect(names(page)).toHaveText([/win/, /./, /./, /./]);
  await page.getByLabel("Status").selectOption("Failed");
  await page.getByRole("link", { name: "Clear the filters" }).click();

  await press(page, "Thumbnails");
  await expect.poll(() => page.getByTitle("art/pedlar.png").locator("img").evaluate((image) => image.naturalWidth)).toBeGreaterThan(0);
  await page.reload();
  await expect(page.getByRole("button", { name: "Thumbnails" })).toHaveAttribute("aria-pressed", "true");
});

test.describe(() => {
  // Chromium itself now and then crashes as it starts to play a sound.
  test.describe.configure({ retries: 1 });

  test("each kind has its preview", async ({ page, start, project }) => {
    project.write("rock.obj", TETRAHEDRON);
    project.write("sans.ttf", fs.readFileSync(`${checkout}/kinds/font/src/default/OpenSans-Regular.ttf`));
    project.write("sutler.toml", "");
    await serve(page, start);

    await choose(page, "sprites/coin.png");
    const width = project.read("sprites/coin.png").readUInt32BE(16);
    await expect.poll(() => shown(page)).toMatchObject({ width, isGrey: false });
    await page.getByLabel("Mip level").selectOption("1");
    await press(page, "G");
    await expect.poll(() => shown(page)).toMatchObject({ width: width >> 1, isGrey: true });

    for (const file of ["rock.obj", "sans.ttf", "levels/world.ldtk", "sounds/win.wav"]) {
      await choose(page, file);
      await expect.poll(async () => (await shown(page)).colours, file).toBeGreaterThan(1);
    }
    for (const file of ["sounds/win.wav", "music/road.ogg"]) {
      await choose(page, file);
      await press(panel(page), "Play");
      await expect.poll(() => page.locator("audio").evaluate((audio) => audio.currentTime)).toBeGreaterThan(0);
    }

    await choose(page, "pedlar.anim.xml");
    await page.getByLabel("Clip").selectOption("run");
    const frames = new Set();
    await expect.poll(async () => frames.add((await shown(page)).hash ?? [...frames][0]).size, { intervals: [30] }).toBeGreaterThan(2);
    await expect(region(page, "Dependencies")).toContainText("art/pedlar.png");

    fs.rmSync(`${project.root}/assets/art/cavern_tiles.png`);
    await choose(page, "levels/world.ldtk");
    await press(panel(page), "Load");
    await expect(panel(page)).toContainText(/does without the image.*cavern_tiles.*Remedy/s);

    await choose(page, "tuning.toml");
    await expect(panel(page).locator("pre")).toHaveText(project.read("tuning.toml", "utf8"));
  });
});

test("a preview follows the files that its asset needs", async ({ page, start, project }) => {
  const sheet = project.read("art/pedlar.png");
  fs.rmSync(`${project.root}/assets/art/pedlar.png`);
  await serve(page, start);
  await choose(page, "pedlar.anim.xml");
  await expect(panel(page)).toContainText("Remedy");
  project.write("art/pedlar.png", sheet);
  await expect(page.getByLabel("Clip")).toBeVisible();

  await choose(page, "levels/world.ldtk");
  await expect.poll(() => shown(page)).toHaveProperty("hash");
  const { hash, width } = await shown(page);
  project.write("art/meadow_sky.png", project.read("art/cavern_sky.png"));
  await expect.poll(() => shown(page)).toEqual(expect.objectContaining({ width, hash: expect.not.closeTo(hash) }));
});

test("an asset is loaded, pinned, prioritised, reloaded and unloaded", async ({ page, start }) => {
  await serve(page, start);
  await choose(page, "pedlar.anim.xml");
  await press(panel(page), "Load");
  await expect(region(page, "Held by")).toContainText(/Nothing holds it|prefetched/);
  await press(page, "Pin");
  await expect(region(page, "Held by")).toContainText("pinned");
  await press(page, "Unload");
  await expect(page.getByRole("status")).toContainText("stays in memory");
  await Promise.all([page.waitForResponse("**/api/priority"), page.getByLabel("Priority").selectOption("Urgent")]);
  await page.reload();
  await expect(page.getByLabel("Priority")).toHaveValue("2000");
  await press(page, "Reload");
  await expect(panel(page)).toContainText("reloaded once");

  await region(page, "Dependencies").getByRole("link").first().click();
  await region(page, "Dependents").getByRole("link", { name: "pedlar.anim.xml" }).click();
  await press(page, "Unpin");
  await expect(page.getByRole("button", { name: "Pin", exact: true })).toBeVisible();
  await press(page, "Unload");
  await expect(region(page, "Held by")).toContainText("not in memory");
});

test("settings are saved with their comments, and never over a newer edit", async ({ page, start, project }) => {
  const before = project.read("sutler.toml", "utf8");
  await serve(page, start);
  await choose(page, "art/forest_sky.png");
  const size = page.getByLabel("max_size");
  await size.fill("huge");
  await size.press("Enter");
  await expect(page.getByRole("status")).toContainText("huge");
  await expect(size).toHaveValue("");
  await size.fill("40");
  await size.press("Enter");
  await expect.poll(() => shown(page)).toMatchObject({ width: 40 });
  const saved = `${before}\n[[rule]]\nfiles = "/art/forest_sky.png"\nmax_size = 40\n`;
  expect(project.read("sutler.toml", "utf8")).toBe(saved);

  await page.getByLabel("wrap").focus();
  for (let step = 0; step < 3; step++) await page.keyboard.press("ArrowDown");
  await expect.poll(() => project.read("sutler.toml", "utf8")).toBe(`${saved}wrap = "mirror"\n`);
  await expect(page.getByLabel("wrap")).toBeFocused();
  await page.getByLabel("wrap").selectOption("not set");
  await expect.poll(() => project.read("sutler.toml", "utf8")).toBe(saved);
  await page.getByLabel("filter", { exact: true }).selectOption("pixel");
  await expect(page.getByLabel("filter", { exact: true }).locator(":checked")).toHaveText("pixel (inherited)");

  await tab(page, "Settings");
  await page.route("**/api/settings", (route) => {
    if (route.request().method() === "POST") project.write("sutler.toml", `${saved}# Mine\n`);
    return route.continue();
  });
  await page.getByLabel("filter", { exact: true }).selectOption("smooth");
  await expect(page.getByRole("status")).toContainText("nothing was saved");
  await expect(page.getByLabel("filter", { exact: true })).toHaveValue("pixel");
  await expect(region(page, "sutler.toml")).toContainText("# Mine");
  await page.unrouteAll();
  await page.getByLabel("filter", { exact: true }).selectOption("smooth");
  await expect.poll(() => project.read("sutler.toml", "utf8")).toBe(`${saved.replace("pixel", "smooth")}# Mine\n`);
});

test("what is being typed outlasts an editor's save, and does not replace it unseen", async ({ page, start, project }) => {
  const saved = () => project.read("sutler.toml", "utf8");
  const edit = async (text) => {
    project.write("sutler.toml", text);
    await expect(region(page, "sutler.toml")).toContainText(text);
  };
  project.write("sutler.toml", "version = 1\n");
  await serve(page, start);
  await tab(page, "Settings");
  const size = page.getByLabel("max_size");
  await size.pressSequentially("10");
  await edit("max_size = 512\n");
  await page.keyboard.type("24");
  await expect(size).toHaveValue("1024");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("status")).toContainText("max_size was set to 512 in sutler.toml while you were editing it, so “1024” was not saved");
  await expect(size).toHaveValue("512");
  expect(saved()).toBe("max_size = 512\n");

  // A change to another setting is no conflict.
  await page.keyboard.type("10");
  await edit('max_size = 512\nmips = "none"\n');
  await page.keyboard.type("24\n");
  await expect.poll(saved).toBe('max_size = 1024\nmips = "none"\n');

  // The keys that were to replace the old value replace the new one.
  await page.keyboard.press("ControlOrMeta+A");
  await edit("max_size = 256\n");
  await expect(size).toHaveValue("256");
  await page.keyboard.type("64\n");
  await expect.poll(saved).toBe("max_size = 64\n");

  const filter = page.getByLabel("filter", { exact: true });
  await filter.click();
  await edit('filter = "smooth"\n');
  await expect(filter).toHaveValue("");
  await filter.selectOption("pixel");
  await expect(page.getByRole("status")).toContainText("filter was set to smooth");
  await page.keyboard.press("Escape");
  await expect(filter).toHaveValue("smooth");
  expect(saved()).toBe('filter = "smooth"\n');
});

test("half a value is not saved when its field goes away, nor replaced by the game's", async ({ page, start, project }) => {
  const posts = [];
  page.on("request", (request) => request.method() === "POST" && posts.push(request.postDataJSON()));
  const { url } = await serve(page, start);
  await choose(page, "art/forest_sky.png");
  await page.getByLabel("max_size").pressSequentially("10");
  await page.keyboard.press("Escape");
  await expect(panel(page)).toHaveCount(0);
  await choose(page, "art/meadow_sky.png");
  await page.getByLabel("max_size").pressSequentially("10");
  fs.rmSync(`${project.root}/assets/art/meadow_sky.png`);
  await expect(page.getByLabel("max_size")).toHaveCount(0);

  await tab(page, "Memory");
  await page.getByRole("textbox", { name: "Budget" }).fill("30");
  const { token } = await (await fetch(`${url}api/status`)).json();
  const headers = { "Content-Type": "application/json", "Sutler-Token": token, Origin: new URL(url).origin };
  await fetch(`${url}api/budget`, { method: "POST", headers, body: JSON.stringify({ budget: "5 MiB" }) });
  await expect(page.getByRole("group", { name: "In use" })).toContainText(/of 5(\.0*)? MiB/);
  await page.keyboard.type("0kib\n");
  await expect(page.getByRole("group", { name: "In use" })).toContainText("of 300 KiB");
  expect(posts).toEqual([{ budget: "300kib" }]);
});

test("memory is charted, mapped, compared and tuned", async ({ page, start }) => {
  await serve(page, start);
  await tab(page, "Memory");
  await expect(region(page, "Treemap")).toContainText("Nothing here is in memory");
  await press(page, "Take a snapshot");
  await expect(region(page, "Snapshots")).toContainText("Nothing has changed");
  await tab(page, "Assets");
  await loadAll(page);
  await tab(page, "Memory");
  await expect(region(page, "Snapshots").getByRole("row", { name: "art/forest_sky.png" }).first()).toContainText("+");
  await expect(region(page, "Over time")).toContainText("texture");
  await region(page, "Treemap").getByRole("link", { name: /^art:/ }).click({ position: { x: 8, y: 8 } });
  await expect(region(page, "Treemap").getByRole("link", { name: /^sounds/ })).toHaveCount(0);
  await expect(region(page, "Treemap").getByRole("link", { name: "art/forest_sky.png" }).first()).toBeVisible();

  await page.getByLabel("Strategy", { exact: true }).selectOption("lru");
  await page.getByRole("textbox", { name: "Budget" }).fill("300kib");
  await page.keyboard.press("Enter");
  await expect(page.getByRole("group", { name: "In use" })).toContainText("of 300 KiB");
  await expect(region(page, "Evictions").getByRole("link").first()).toBeVisible();
  await page.reload();
  await expect(page.getByLabel("Strategy", { exact: true })).toHaveValue("lru");

  await expect(async () => {
    await tab(page, "Assets");
    await press(page, "Load these");
    await tab(page, "Loads");
    await expect(region(page, "Evicted and loaded again").getByRole("link").first()).toBeVisible({ timeout: 1500 });
  }).toPass();
});

test("a failure and a check each come with a remedy, and a mended file clears it", async ({ page, start, project }) => {
  const coin = project.read("sprites/coin.png");
  project.write("sprites/coin.png", coin.subarray(0, 60));
  await serve(page, start);
  await choose(page, "sprites/coin.png");
  await press(panel(page), "Load");
  await expect(page.getByRole("link", { name: "Problems 1" })).toBeVisible();
  await tab(page, "Problems");
  await expect(region(page, "In the game").getByRole("listitem")).toHaveText([/sprites\/coin\.png.*cut short.*Remedy/]);
  await press(page, "Try again");
  await press(page, "Run check");
  await expect(region(page, "Check").getByRole("listitem").first()).toHaveText(/error.*coin\.png.*Remedy/);
  project.write("sprites/coin.png", coin);
  await expect(region(page, "In the game")).toContainText("Nothing has failed");
});

test("libraries show their order, versions, signatures and conflicts", async ({ page, start, project }) => {
  const sutler = (line) => execFileSync(SUTLER, line.split(" "), { cwd: project.root });
  sutler("keygen studio");
  sutler("pack mods/winter-coat -o mods/zebra.pak --version 7 --sign studio.key");
  await serve(page, start, "--mods", "mods");
  await tab(page, "Libraries");
  await expect(region(page, "Mounts").getByRole("listitem")).toHaveText([/zebra\.pak.*signed, not checked.*Version7/, /winter-coat.*2 hidden/, /assets.*base.*unsigned/]);
  await expect(region(page, "Overlaps").getByRole("row", { name: "art/pedlar.png" })).toContainText(/conflict.*zebra\.pak v7: wins/);
  await page.getByRole("link", { name: "2 served" }).click();
  await expect(names(page)).toHaveText(["art/pedlar.png", "sprites/coin.png"]);
});

test("names like markup stay text on every page, and promtool accepts them", async ({ page, start, project }) => {
  const markup = `<img src=x onerror="document.body.id='run'">&amp;`;
  project.write(`${markup}/${markup}.txt`, "<script>document.body.id='run'</script>");
  project.write(`${markup}.png`, markup);
  project.write(`../mods/${markup}/${markup}.png`, markup);
  project.write("sutler.toml", `# ${markup}\n`);
  const { url } = await serve(page, start, "--mods", "mods");
  await loadAll(page);
  await choose(page, `${markup}/${markup}.txt`);
  await expect(panel(page).locator("pre")).toContainText("<script>");
  await tab(page, "Memory");
  await press(page, "Take a snapshot");
  await expect(region(page, "Treemap").getByRole("link", { name: markup }).first()).toBeAttached();
  await tab(page, "Loads");
  await download(page, "Export for Perfetto", `${project.root}/trace.json`);
  expect(JSON.parse(project.read("../trace.json")).traceEvents.map(({ name }) => name)).toContain(`${markup}.png`);
  for (const name of ["Assets", "Problems", "Libraries", "Settings"]) {
    await tab(page, name);
    await expect(page.locator(`main.${name.toLowerCase()}`)).toContainText(markup);
    await expect(page.locator("img[src=x], #run")).toHaveCount(0);
  }

  const input = await (await fetch(`${url}metrics`)).text();
  expect(input).toContain(markup.replaceAll('"', '\\"'));
  expect(spawnSync("promtool", ["check", "metrics"], { input, encoding: "utf8" })).toMatchObject({ status: 0, stderr: "" });
});

test("the keyboard alone finds and opens an asset, and changes pages", async ({ page, start }) => {
  await serve(page, start);
  await page.keyboard.press("/");
  await page.keyboard.type("sounds");
  await expect(names(page)).toHaveCount(4);
  await page.keyboard.press("ArrowDown");
  await page.keyboard.press("ArrowDown");
  await expect(panel(page).getByRole("heading", { level: 2 })).toHaveText("hurt.wav");
  await expect(names(page).nth(1)).toBeFocused();
  await page.keyboard.press("Enter");
  await page.keyboard.press("Tab");
  await expect(panel(page).locator(":focus")).toHaveCount(1);
  await page.keyboard.press("Escape");
  await expect(panel(page)).toHaveCount(0);
  await expect(names(page).nth(1)).toBeFocused();
  await page.keyboard.press("5");
  await expect(region(page, "Mounts")).toBeVisible();
});

for (const colorScheme of ["light", "dark"]) {
  test(`every page passes axe's checks of contrast and labels in ${colorScheme}`, async ({ page, start, project }) => {
    project.write("broken.png", "no");
    await page.emulateMedia({ colorScheme });
    await serve(page, start, "--mods", "mods");
    await loadAll(page);
    await choose(page, "art/pedlar.png");
    for (const name of PAGES) {
      if (name !== "Assets") await tab(page, name);
      await expect(page.locator(`main.${name.toLowerCase()} section`).first()).toBeVisible();
      const { violations } = await new AxeBuilder({ page }).withTags(["wcag2a", "wcag2aa"]).analyze();
      expect.soft(violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`), name).toEqual([]);
    }
  });
}

test("a port in use is a clear error", async ({ start, project }) => {
  const { port } = await start(SUTLER, ["serve", "assets"]);
  const second = spawnSync(SUTLER, ["serve", "assets", "--port", port], { cwd: project.root, encoding: "utf8" });
  expect(second).toMatchObject({ status: 1, stderr: expect.stringContaining(`port ${port} is in use`) });
});

test("an image is compared with what a profile ships, which follows its quality and role", async ({ page, start, project }) => {
  project.write("photo.jpg", fs.readFileSync(`${checkout}/crates/sutler-cli/sample/images/sky.jpg`));
  // The example's rules make every image pixel art, which stays lossless.
  project.write("sutler.toml", "");
  await serve(page, start, "--cache", "cache");
  await choose(page, "photo.jpg");
  const ships = region(page, "What ships");
  const fact = (name) => ships.locator(`dt:text-is("${name}") + dd`);
  const picture = (name) => ships.getByRole("img", { name });
  const hash = async (name) => (await pixelsOf(picture(name))).hash;
  const enterQuality = async (quality) => {
    await ships.getByLabel("quality").fill(quality);
    await ships.getByLabel("quality").press("Enter");
  };

  await ships.getByLabel("Profile").selectOption("desktop");
  await expect(fact("Format")).toHaveText(/^BC/i);
  await expect(fact("Role")).toHaveText("color");
  await expect.poll(async () => (await hash("Source")) && hash("Shipped")).toBeDefined();
  await expect(fact("Error")).toHaveText(/^[\d.]+ dB/);
  const [source, usual] = [await hash("Source"), await hash("Shipped")];
  expect(usual).not.toBe(source);
  expect((await new AxeBuilder({ page }).analyze()).violations).toEqual([]);

  // Both pictures are enlarged and moved together.
  await press(ships, "8×");
  const offsets = () => ships.locator("img").evaluateAll((images) => images.map((it) => it.getBoundingClientRect().x - it.parentElement.getBoundingClientRect().x));
  const [before] = await offsets();
  await ships.getByRole("group", { name: "Source" }).press("ArrowRight");
  expect((await offsets()).map((offset) => Math.round(before - offset))).toEqual([48, 48]);
  expect(await picture("Shipped").evaluate((image) => image.width / image.naturalWidth)).toBe(8);

  const decibels = async () => parseFloat(await fact("Error").innerText());
  const usualDecibels = await decibels();
  await enterQuality("100");
  await expect.poll(decibels).toBeGreaterThan(usualDecibels);
  await enterQuality("");
  await expect.poll(decibels).toBe(usualDecibels);
  await expect.poll(() => hash("Shipped")).toBe(usual);

  await ships.getByLabel("role").selectOption("interface");
  await expect(fact("Role")).toHaveText("interface");
  await expect(fact("Error")).toHaveText(/^none/);
  await expect.poll(() => hash("Shipped")).toBe(source);
  expect(project.read("sutler.toml", "utf8")).toContain('role = "interface"');
});
