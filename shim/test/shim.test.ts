import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { type TestContext, test } from "node:test";
import { routes } from "../src/core/protocol.ts";
import type { Llm } from "../src/dsh/dsh.ts";
import { startDSH, startHost, waitUntil } from "./fakes.ts";

const advice = { id: "ward-1", text: "Look again.", summary: "Look" };

const continueEveryStop: Parameters<typeof startHost>[1] = (route, _, response) =>
  route === routes.stop && !!response.end(JSON.stringify({ continue: advice }));

async function startConnected(t: TestContext, override?: Parameters<typeof startHost>[1], llm?: Llm) {
  const host = await startHost(t, override);
  const dsh = startDSH(t, { llm });
  await waitUntil(t, () => host.listBodies(routes.events).length);
  return { host, dsh };
}

test("AdviceDeliverer skips queued, dequeued and read advice, and resends it after a cancel", async (t) => {
  const { dsh } = await startConnected(t, continueEveryStop);
  const deliverAndCount = async () => {
    await dsh.stop();
    return dsh.actions.length;
  };
  assert.deepEqual([await deliverAndCount(), await deliverAndCount()], [1, 1]);
  dsh.drainInbox("canceled");
  assert.equal(await deliverAndCount(), 2);
  dsh.drainInbox();
  assert.equal(await deliverAndCount(), 2);
  dsh.append("step/start");
  dsh.append("user/message", advice);
  assert.equal(await deliverAndCount(), 2);
});

test("Shim selects the channel by agent status and withdraws advice", async (t) => {
  const { host, dsh } = await startConnected(t);
  const channels = { whenRunning: "cancel", whenIdle: "inject" } as const;
  host.command({ deliver: { ...advice, ...channels } });
  await waitUntil(t, () => dsh.actions.length);
  dsh.agent.status = "idle";
  host.command({ deliver: { ...advice, ...channels, id: "ward-2" } });
  host.command({ withdraw: "ward-2" });
  await waitUntil(t, () => dsh.actions.length === 4);
  assert.deepEqual(dsh.actions, ["cancel keepInbox=true", "steer ward-1", "inject ward-2", "remove ward-2"]);
});

test("Shim ends a disposed session and drops its advice, but still relays its model calls", async (t) => {
  const { host, dsh } = await startConnected(t, undefined, {
    async *stream() {
      yield { type: "finish", reason: { kind: "stop" } };
    },
  });
  dsh.dispose();
  host.command({ deliver: { ...advice, whenRunning: "steer", whenIdle: "steer" } });
  await waitUntil(t, () => host.listBodies(routes.events).at(-1)?.ended);
  host.command({ model: { id: "m", route: "r", model: "m", request: { messages: [], maxTokens: 1 } } });
  await waitUntil(t, () => host.listBodies(routes.modelReply).length);
  assert.ok("reply" in (host.listBodies(routes.modelReply)[0] ?? {}));
  assert.deepEqual(dsh.actions, []);
});

test("EventForwarder preserves order across skipped, oversized and rejected records and a server error", async (t) => {
  let remainingFailures = 1;
  const { host, dsh } = await startConnected(t, (_, { records = [] }, response) => {
    if (records.length > 0 && remainingFailures-- > 0) return !!response.writeHead(500).end("disk full");
    return records.some(({ seq }) => seq === 2) && !!response.writeHead(400).end("bad record");
  });
  t.mock.method(console, "error", () => {});
  dsh.append("turn/start");
  dsh.append("assistant/chunk");
  dsh.append("user/message");
  dsh.append("tool/call", { arguments: JSON.stringify({ content: "word ".repeat(1e6), path: "big.txt" }) });
  dsh.append("tool/result", { many: Array(2e5).fill("small") });
  dsh.append("turn/end");
  const listRecordTypes = () =>
    host
      .listBodies(routes.events)
      .flatMap(({ events = [], records = [] }) => [...events, ...records].map(({ type }) => type));
  await waitUntil(t, () => listRecordTypes().includes("turn/end"));
  assert.deepEqual(listRecordTypes(), ["turn/start", "gap", "tool/call", "gap", "turn/end"]);
  const call = JSON.stringify(host.listBodies(routes.events).find(({ records }) => records?.[0]?.type === "tool/call"));
  assert.ok(call.length < 1 << 20 && call.includes("characters cut") && call.includes("big.txt"));
});

test("Shim resends the session info after a reconnect", async (t) => {
  const { host } = await startConnected(t);
  host.dropStream();
  await waitUntil(t, () => host.listBodies(routes.events).length === 2);
});

test("EventForwarder sends pending records with a decision request and at exit", async (t) => {
  const { host, dsh } = await startConnected(t);
  dsh.append("tool/call");
  await dsh.callTool();
  assert.equal(host.listBodies(routes.tool)[0]?.records?.[0]?.type, "tool/call");
  dsh.append("turn/end");
  await dsh.exit();
  const last = host.listBodies(routes.events).find(({ ended }) => ended);
  assert.equal(last?.records?.at(-1)?.type, "turn/end");
});

test("Shim skips decision requests after a timeout until the host responds", async (t) => {
  let isUnresponsive = false;
  let decisionRequestCount = 0;
  const { host, dsh } = await startConnected(t, (route) => {
    if (route !== routes.events) decisionRequestCount++;
    return isUnresponsive;
  });
  isUnresponsive = true;
  for (let call = 0; call < 3; call++) assert.deepEqual(await dsh.callTool(), { kind: "allow" });
  await dsh.stop();
  assert.equal(decisionRequestCount, 1);
  isUnresponsive = false;
  await waitUntil(t, async () => {
    await dsh.stop();
    return host.listBodies(routes.stop).length;
  });
});

test("tools/pre-execute returns the host's deny or ask, but does not override another plugin's deny", async (t) => {
  let action = "deny";
  const { dsh } = await startConnected(
    t,
    (route, _, response) => route === routes.tool && !!response.end(JSON.stringify({ action, reason: "why" })),
  );
  assert.deepEqual(await dsh.callTool(), { kind: "deny", reason: "why" });
  action = "ask";
  assert.deepEqual(await dsh.callTool(), { kind: "ask", reason: "why" });
  assert.deepEqual(await dsh.callTool({ kind: "deny" }), { kind: "deny" });
});

test("agent/turn-stopping ignores the decision after the user cancels", async (t) => {
  const controller = new AbortController();
  const { dsh } = await startConnected(t, (route, _, response) => {
    if (route !== routes.stop) return false;
    controller.abort();
    response.end(JSON.stringify({ continue: advice }));
    return true;
  });
  await dsh.stop(controller.signal);
  assert.deepEqual(dsh.actions, []);
});

test("ModelRelay defaults maxTokens and the route, and can be aborted", async (t) => {
  let streamOptions: Parameters<Llm["stream"]>[0] | undefined;
  const { host } = await startConnected(t, undefined, {
    async *stream(options) {
      streamOptions = options;
      await once(options.signal, "abort");
      yield { type: "finish", reason: { kind: "aborted" } };
    },
  });
  host.command({ model: { id: "m", request: { messages: [], maxTokens: 0 } } });
  await waitUntil(t, () => streamOptions);
  assert.deepEqual(
    [streamOptions?.provider, streamOptions?.model, streamOptions?.maxTokens],
    ["own-route", "own-model", 4096],
  );
  host.command({ abortModel: "m" });
  await waitUntil(t, () => streamOptions?.signal.aborted);
});

test("ModelRelay returns DSH's failure code and retry delay", async (t) => {
  const { host } = await startConnected(t, undefined, {
    async *stream() {
      const failure = { code: "RATE_LIMIT", message: "slow down", providerRetryAfterMs: 1500.5 };
      yield { type: "finish", reason: { kind: "error", failure } };
    },
  });
  host.command({ model: { id: "m", request: { messages: [], maxTokens: 1 } } });
  await waitUntil(t, () => host.listBodies(routes.modelReply).length);
  const failure = { code: "RATE_LIMIT", message: "slow down", retryAfterMs: 1501 };
  assert.deepEqual(host.listBodies(routes.modelReply), [{ id: "m", failure }]);
});

test("Shim warns once and sends nothing for an unsupported log format", async (t) => {
  const stderr = t.mock.method(console, "error", () => {});
  const host = await startHost(t);
  const dsh = startDSH(t, { version: 99 });
  dsh.append("turn/start");
  assert.deepEqual(await dsh.callTool(), { kind: "allow" });
  await dsh.stop();
  await dsh.exit();
  assert.equal(stderr.mock.callCount(), 1);
  assert.match(stderr.mock.calls[0]?.arguments[0], /log format 99 is not supported/);
  assert.match(readFileSync(`${host.dir}/dsh-problems/default.json`, "utf8"), /"part":"sessions"/);
  for (const route of Object.values(routes)) assert.deepEqual(host.listBodies(route), []);
});

test("runCatchingErrors prints a shim error instead of throwing into DSH", async (t) => {
  const stderr = t.mock.method(console, "error", () => {});
  const { dsh } = await startConnected(t, continueEveryStop);
  dsh.agent.steer = () => assert.fail("inbox closed");
  await dsh.stop();
  assert.match(stderr.mock.calls[0]?.arguments[0], /the agent goes on.*inbox closed/);
});

for (const { version, source, result } of [
  { version: 3, source: { kind: "plugin", plugin: "ward" }, result: { role: "user", content: [{ toolCallId: "c" }] } },
  { version: 4, source: { kind: "plugin:ward" }, result: { role: "tool", toolCallId: "c" } },
]) {
  test(`LogFormatAdapter reads and writes log format ${version}`, async (t) => {
    const stream = t.mock.fn<Llm["stream"]>(async function* () {});
    const host = await startHost(t);
    const dsh = startDSH(t, { version, llm: { stream } });
    dsh.append("turn/start");
    dsh.append("assistant/message", { stream: ["chunks"] });
    await dsh.stop();
    assert.deepEqual(host.listBodies(routes.stop)[0]?.records, [
      { type: "turn/start", seq: 0, time: 1, data: {}, inherited: true, live: true },
      { type: "assistant/message", seq: 1, time: 1, data: {}, live: true },
    ]);

    host.command({ deliver: { ...advice, whenRunning: "inject", whenIdle: "inject" } });
    await waitUntil(t, () => dsh.actions.length);
    assert.deepEqual(dsh.agent.inbox.nextStep[0]?.source, { ...source, form: "notice", summary: "Look" });

    host.command({ model: { id: "m", request: { messages: [{ role: "tool", callId: "c" }], maxTokens: 1 } } });
    await waitUntil(t, () => stream.mock.callCount());
    assert.partialDeepStrictEqual(stream.mock.calls[0]?.arguments[0].messages, [result]);
  });
}

test("EventForwarder keeps its records while the host is too old to read them", async (t) => {
  const stderr = t.mock.method(console, "error", () => {});
  let isOld = true;
  const { host, dsh } = await startConnected(t, (_, { cursor }, response) => isOld && !!cursor && !!response.end("{}"));
  dsh.append("turn/start");
  await waitUntil(t, () => stderr.mock.callCount());
  assert.match(stderr.mock.calls[0]?.arguments[0], /older than this plugin/);
  isOld = false;
  await waitUntil(t, () => host.listRecords().length);
});

test("DSHSession adds exit codes and the working directory to a script's inner calls", async (t) => {
  const { host, dsh } = await startConnected(t);
  for (const type of ["tool/code-dispatch", "tool/ptc-dispatch"]) {
    dsh.append(`${type}-start`, { subCallId: "c:1" });
    dsh.emit("tools/result", { agent: dsh.agent, callId: "c:1" }, { value: { exitCode: 2 } });
    dsh.append(type, { subCallId: "c:1" });
    dsh.append("working-directory/change", { cwd: "/worktree" });
  }
  await dsh.callTool();
  await dsh.exit();
  assert.deepEqual(
    host.listRecords().map(({ exitCode, cwd }) => [exitCode, cwd]),
    [
      [undefined, undefined],
      [2, undefined],
      [undefined, "/worktree"],
      [2, "/worktree"],
    ],
  );
  assert.partialDeepStrictEqual(host.listBodies(routes.tool), [{ cwd: "/worktree" }]);
});
