// The benchmarks' browser. `visit.js URL` stays on a page until its input ends;
// `visit.js URL WORDS TOTAL` prints how long the list and a search that finds TOTAL take to appear.

import { chromium } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import { createInterface } from "node:readline";
import settings from "../playwright.config.js";

const [url, words, total] = process.argv.slice(2);
const { launchOptions, viewport } = settings.use;

/** In the page: notes when a frame has been painted with the list, and with the search's answer. */
function watch(total) {
  const painted = (selector, text) => new Promise((done) => {
    const look = () => (document.querySelector(selector)?.textContent.startsWith(text) ? setTimeout(() => done(performance.now())) : requestAnimationFrame(look));
    requestAnimationFrame(look);
  });
  const typed = new Promise((done) => addEventListener("input", (event) => done(event.timeStamp)));
  window.list = painted("tbody tr", "");
  window.search = typed.then(async (start) => (await painted("footer b", `${total} `)) - start);
}

async function search() {
  const browser = await chromium.launch(launchOptions);
  const page = await browser.newPage({ viewport });
  // People have a browser open already, with its fonts found.
  await page.setContent("<p style='font-family: Inter, system-ui'>Open</p>");
  await page.waitForTimeout(3000);
  await page.addInitScript(watch, total);
  await page.goto(url, { waitUntil: "commit" });
  const list = await page.evaluate(() => window.list);
  await page.getByRole("searchbox").fill(words);
  console.log(JSON.stringify({ "list ms": list, "search ms": await page.evaluate(() => window.search) }));
  await browser.close();
}

/** Playwright is connected only before and after, as it has the browser report every request. */
async function stay() {
  const profile = fs.mkdtempSync(`${os.tmpdir()}/sutler-browser-`);
  const flags = ["headless", "no-sandbox", "no-first-run", "disable-background-networking", "disable-component-update", "remote-debugging-port=0",
    `user-data-dir=${profile}`, `window-size=${viewport.width},${viewport.height}`];
  const child = spawn(launchOptions.executablePath, [...flags.map((flag) => `--${flag}`), url], { stdio: ["ignore", "ignore", "pipe"] });
  const endpoint = await new Promise((found) => createInterface(child.stderr).on("line", (line) => /ws:\S+/.test(line) && found(line.match(/ws:\S+/)[0])));
  const look = async (check) => {
    const browser = await chromium.connectOverCDP(endpoint);
    console.log(await check(browser.contexts()[0].pages()[0]));
    await browser.close();
  };
  await look((page) => page.waitForSelector("main section").then(() => "ready"));
  await once(process.stdin.resume(), "end");
  await look((page) => page.evaluate(() => (document.hidden || document.querySelector("[role=alert]") ? "lost" : "attached")));
  child.kill();
  await once(child, "exit");
  fs.rmSync(profile, { recursive: true, maxRetries: 10 });
}

await (words ? search() : stay());
