import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { printNotice } from "../src/core/notifications.ts";
import { StatusSync } from "../src/core/status.ts";
import { startHost } from "./fakes.ts";

test("StatusSync schedules one retry however many updates fail", async (t) => {
  const updateCount = 20;
  const writeTimes: number[] = [];
  let acceptsWrites = false;
  await startHost(t, undefined, (request, response) => {
    if (request.method === "GET") {
      response.write(`${JSON.stringify({ type: "ADDED", object: {} })}\n`);
      return;
    }
    writeTimes.push(performance.now());
    if (acceptsWrites) response.end(JSON.stringify({ status: { agent: { state: "idle" } } }));
    else response.writeHead(503).end();
  });
  const retryDelayMs = 200;
  const sync = new StatusSync(() => ({ state: "idle" }), retryDelayMs);
  t.after(() => sync.stop());
  const waitForWrites = (count: number) =>
    t.waitFor(() => assert.ok(writeTimes.length >= count), { timeout: 30_000, interval: 10 });
  sync.start({ name: "s", namespace: "default" });
  await waitForWrites(1);
  for (let i = 0; i < updateCount; i++) await sync.update();

  // A single retry chain spaces its writes retryDelayMs apart, and a slow machine only increases that.
  const firstRetry = writeTimes.length;
  await waitForWrites(firstRetry + 6);
  const elapsedMs = (writeTimes[firstRetry + 5] ?? 0) - (writeTimes[firstRetry] ?? 0);
  assert.ok(elapsedMs >= 3 * retryDelayMs, `5 retries took ${elapsedMs} ms`);

  acceptsWrites = true;
  await sync.update();
  const writeCount = writeTimes.length;
  await sleep(2 * retryDelayMs);
  assert.equal(writeTimes.length, writeCount);
});

test("printNotice prints that an advisor cannot review once for each advisor and state", (t) => {
  const printed = t.mock.method(console, "error", () => {});
  const notify = (code: string, text: string, args?: Record<string, string>) =>
    printNotice({ text, codes: [{ code, args }] });
  notify("notice.cannotReview", "first", { advisor: "a", state: "Halted" });
  notify("notice.cannotReview", "reworded", { state: "Halted", advisor: "a" });
  notify("notice.cannotReview", "other state", { advisor: "a", state: "NoModel" });
  notify("notice.workUnreviewed", "outage");
  notify("notice.workUnreviewed", "outage");
  assert.deepEqual(
    printed.mock.calls.map((call) => call.arguments[0]),
    ["Ward: first", "Ward: other state", "Ward: outage", "Ward: outage"],
  );
});
