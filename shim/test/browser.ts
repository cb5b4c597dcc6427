// Drives Chromium for the tests in test/e2e. Each input line is a command, and produces one line of output.

import { createInterface } from "node:readline";
import { chromium } from "playwright-core";

const [executablePath, timeout] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
const context = await browser.newContext({
  viewport: { width: 1180, height: 900 },
  locale: "en-US",
  reducedMotion: "reduce",
  permissions: ["clipboard-read", "clipboard-write"],
});
const page = await context.newPage();
page.setDefaultTimeout(Number(timeout));

/** Uncaught errors, Content Security Policy violations and React errors. */
const pageErrors: string[] = [];
page.on("pageerror", (error) => pageErrors.push(String(error)));
page.on("console", (message) => {
  if (message.type() === "error" && !/Failed to load resource|WebSocket/.test(message.text()))
    pageErrors.push(message.text());
});

const locateFirst = (selector: string) => page.locator(selector).first();

const commands: Record<string, (...args: string[]) => Promise<unknown>> = {
  open: (url) => page.goto(url).then(() => {}),
  reload: () => page.reload().then(() => {}),
  click: (selector) => locateFirst(selector).click(),
  fill: (selector, text) => locateFirst(selector).fill(text),
  choose: (selector, label) => locateFirst(selector).selectOption({ label }),
  type: (text) => page.keyboard.type(text),
  press: (key) => page.keyboard.press(key),
  see: (selector) => locateFirst(selector).waitFor(),
  miss: (selector) => locateFirst(selector).waitFor({ state: "hidden" }),
  value: (selector) => locateFirst(selector).inputValue(),
  evaluate: (expression) => page.evaluate(expression),
  theme: (scheme) => page.emulateMedia({ colorScheme: scheme === "dark" ? "dark" : "light" }),
  screenshot: (path) => page.screenshot({ path, fullPage: true, animations: "disabled" }).then(() => {}),
  complaints: async () => pageErrors.join("\n"),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name = "", ...args]: string[] = JSON.parse(line);
  try {
    const command = commands[name];
    if (!command) throw new Error(`unknown command ${name}`);
    console.log(JSON.stringify({ value: String((await command(...args)) ?? "") }));
  } catch (error) {
    const snapshot = await locateFirst("body").ariaSnapshot().catch(String);
    console.log(JSON.stringify({ error: `${error}\n${pageErrors.join("\n")}\n${snapshot}` }));
  }
}
await browser.close();
