// The benchmarks' browser. `visit.js URL` stays on a page until its input ends;
// `visit.js URL WORDS TOTAL` prints how long the list and a search that finds TOTAL take to appear.

import { chromium } from "@playwright/test";
import { once } from "node:events";
import settings from "../playwright.config.js";

const [url, words, total] = process.argv.slice(2);
const browser = await chromium.launch(settings.use.launchOptions);
const page = await browser.newPage({ viewport: settings.use.viewport });

async function timed(act, selector, text = "") {
  const start = performance.now();
  await act();
  await page.waitForFunction(([selector, text]) => document.querySelector(selector)?.textContent.startsWith(text), [selector, text]);
  return performance.now() - start;
}

if (words) {
  const list = await timed(() => page.goto(url), "tbody tr");
  const search = await timed(() => page.getByRole("searchbox").fill(words), "footer b", `${total} `);
  console.log(JSON.stringify({ "list ms": list, "search ms": search }));
} else {
  await page.goto(url);
  await page.waitForSelector("main section");
  console.log("ready");
  await once(process.stdin.resume(), "end");
  console.log((await page.getByRole("alert").count()) ? "lost" : "attached");
}
await browser.close();
