// The benchmarks' browser. `visit.js URL` stays on a page until its input ends;
// `visit.js URL WORDS TOTAL` prints how long the list and a search that finds TOTAL take to appear.

import { chromium } from "@playwright/test";
import { once } from "node:events";
import settings from "../playwright.config.js";

const [url, words, total] = process.argv.slice(2);
const browser = await chromium.launch(settings.use.launchOptions);
const page = await browser.newPage({ viewport: settings.use.viewport });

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

if (words) {
  // People have a browser open already, with its fonts found.
  await page.setContent("<p style='font-family: Inter, system-ui'>Open</p>");
  await page.waitForTimeout(3000);
  await page.addInitScript(watch, total);
  await page.goto(url, { waitUntil: "commit" });
  const list = await page.evaluate(() => window.list);
  await page.getByRole("searchbox").fill(words);
  console.log(JSON.stringify({ "list ms": list, "search ms": await page.evaluate(() => window.search) }));
} else {
  await page.goto(url);
  await page.waitForSelector("main section");
  console.log("ready");
  await once(process.stdin.resume(), "end");
  console.log((await page.getByRole("alert").count()) ? "lost" : "attached");
}
await browser.close();
