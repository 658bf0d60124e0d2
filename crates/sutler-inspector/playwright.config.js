import { defineConfig } from "@playwright/test";

export default defineConfig({
  testDir: "browser",
  workers: 1,
  timeout: 90_000,
  expect: { timeout: 20_000 },
  forbidOnly: true,
  reporter: "list",
  use: { viewport: { width: 1440, height: 900 }, launchOptions: { executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" } },
});
