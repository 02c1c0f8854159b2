import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";
import { afterAll, expect, onTestFinished } from "vitest";

/** Would run, load or restyle something if it ever became markup. */
export const HOSTILE = `</script><!--<script>alert(1)</script><img src=/stolen onerror=alert(2)>"'&amp; $& \u2028<marquee>`;

let browser: Promise<Browser> | undefined;
afterAll(async () => (await browser)?.close());

/** The headless shell comes first, since it opens a page in half the time. */
function findChromium() {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const found = ["chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"]
    .flatMap((name) => folders.map((folder) => join(folder, name)))
    .find((path) => existsSync(path));
  if (!found) throw new Error("These tests need Chromium on PATH; on Debian: apt-get install chromium");
  return found;
}

/**
 * Opens a page. The test then fails on any console error, alert or markup made of HOSTILE, and on any
 * request to an address that does not begin with `within`.
 */
export async function visit(
  url: string,
  { within = url, allowed, ...options }: BrowserContextOptions & { within?: string; allowed?: RegExp } = {},
) {
  browser ??= chromium.launch({ executablePath: findChromium() });
  const page = await (await browser).newPage(options);
  page.setDefaultTimeout(20_000);
  const faults: string[] = [];
  page.on("console", (message) => allowed?.test(message.text()) || faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(String(error)));
  page.on("dialog", (dialog) => {
    faults.push(`alert ${dialog.message()}`);
    void dialog.dismiss();
  });
  await page.route("**", (route) => {
    if (route.request().url().startsWith(within)) return route.continue();
    faults.push(`request for ${route.request().url()}`);
    return route.abort();
  });
  onTestFinished(async () => {
    const injected = await page.locator("img, marquee, #app script").count();
    await page.close();
    expect({ faults, injected }).toEqual({ faults: [], injected: 0 });
  });
  await page.goto(url);
  return page;
}

export const section = (page: Page, name: string) => page.getByRole("region", { name, exact: true });

/** The texts of a table's column, counted from 1. */
export const column = (table: Locator, place: number) =>
  table.locator(`tbody td:nth-child(${place})`).allTextContents();

export const scrollsSideways = (page: Page) =>
  page.evaluate("document.documentElement.scrollWidth > document.documentElement.clientWidth");

export const PHONE = { viewport: { width: 360, height: 720 } };

/** Saves a picture to look at, if `SCREENSHOTS` names a folder. */
export async function screenshot(page: Page, name: string) {
  const folder = process.env.SCREENSHOTS;
  if (folder) await page.screenshot({ path: join(folder, `${name}.png`), fullPage: true });
}
