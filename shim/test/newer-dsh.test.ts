// DSH 0.1.5 and later cannot be installed whole. These tests run the plugin in real Cordis, with the real session store
// of DSH 0.2, and with the real web server and connection service of 0.1.0-rc.8, wired as later versions wire them.

import assert from "node:assert/strict";
import { existsSync, readFileSync, realpathSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { type TestContext, test } from "node:test";
import { acknowledgements, pluginMethods } from "../src/command.ts";
import { routes } from "../src/core/protocol.ts";
import type { CommandResult, Connection, Message } from "../src/dsh/dsh.ts";
import * as plugin from "../src/dsh/index.ts";
import { startHost, waitUntil } from "./fakes.ts";

/** Imports a package as the tool `tool` of hack/tools.sh resolves it. */
function importFromTool(tool: string, name: string) {
  const link = process.env.PATH?.split(":")
    .map((dir) => `${dir}/${tool}`)
    .find((path) => existsSync(path));
  assert.ok(link, `${tool} is not on PATH: run hack/tools.sh`);
  return import(createRequire(`${realpathSync(link)}/`).resolve(`@deepseek-ai/${name}`));
}

async function startSessionStore(t: TestContext) {
  const { Context } = await importFromTool("dsh-session", "cordis");
  const { SessionStore } = await importFromTool("dsh-session", "dsh-session");
  const ctx = new Context();
  await ctx.plugin(SessionStore);
  const loadPlugin = async () => {
    const fiber = await ctx.plugin(plugin);
    t.after(() => fiber.dispose());
    return fiber;
  };
  return { ctx, loadPlugin };
}

function appendTurn(session: { append(type: string, data: object, options?: object): unknown }, turn: number) {
  const message = { id: `m${turn}`, role: "user", content: [{ type: "text", text: "Go" }], source: { kind: "user" } };
  session.append("turn/start", { turn });
  session.append("user/message", message, { surfaceOp: "append" });
  session.append("turn/end", { turn, reason: { kind: "completed" } });
}

test("format 4 accepts advice, and a fork's history is inherited", async (t) => {
  const host = await startHost(t);
  const { ctx, loadPlugin } = await startSessionStore(t);
  await loadPlugin();
  const session = ctx.sessions.create("s", { meta: { cwd: "/project" } });
  const inject = (message: Message) => session.append("user/message", message, { surfaceOp: "append" });
  ctx.provide("agents", { get: () => ({ status: "idle", inject, inbox: { nextStep: [], nextTurn: [] } }) });
  appendTurn(session, 1);
  appendTurn(ctx.sessions.fork(session, undefined, "fork"), 2);
  await waitUntil(t, () => host.listRecords("fork").length === 6);
  assert.deepEqual(
    host.listRecords("fork").map(({ inherited }) => inherited === true),
    [true, true, true, false, false, false],
  );

  host.command({ deliver: { id: "ward-1", text: "Look.", summary: "Look", whenRunning: "steer", whenIdle: "inject" } });
  await waitUntil(t, () => host.listRecords().at(-1)?.data.id === "ward-1");
});

for (const hasStorage of [true, false]) {
  test(`without snapshotEvents, history ${hasStorage ? "is read from storage after the cursor" : "is a gap"}`, async (t) => {
    const host = await startHost(t);
    const { ctx, loadPlugin } = await startSessionStore(t);
    const session = ctx.sessions.create("s", { meta: { cwd: "/project" } });
    appendTurn(session, 1);
    appendTurn(session, 2);
    const readEvents = session.snapshotEvents.bind(session);
    host.cursors.set("s", `2:${readEvents()[2].time}`);
    Object.assign(session, { snapshotEvents: undefined, requestContext: () => undefined });
    const reader = { read: async () => ({ events: readEvents() }), close: async () => {} };
    if (hasStorage) ctx.provide("sessionPersistence", { open: async () => reader });
    await loadPlugin();
    appendTurn(session, 3);

    await waitUntil(t, () => host.listRecords().at(-1)?.seq === 8);
    assert.deepEqual(
      host.listRecords().map(({ seq }) => seq),
      hasStorage ? [3, 4, 5, 6, 7, 8] : [6, 7, 8],
    );
    assert.equal(
      host.listBodies(routes.events).filter(({ events }) => events?.[0]?.type === "gap").length,
      +!hasStorage,
    );
  });
}

/** Starts the plugin with a connection service that, as in DSH 0.1.5 and later, does not inject the web server. */
async function startWeb(t: TestContext, additions: Connection) {
  const host = await startHost(
    t,
    (route, _, response) => route.startsWith("/v1/ui") && !!response.end('{"value":"ok"}'),
  );
  const { Context } = await importFromTool("dsh", "cordis");
  const { WebServer } = await importFromTool("dsh", "dsh-host-webserver");
  const { HostConnectionService } = await importFromTool("dsh", "dsh-client-connection");
  const ctx = new Context();
  let handleCommand: (invocation: object) => Promise<CommandResult>;
  const register = ({ handler }: { handler: typeof handleCommand }) => {
    handleCommand = handler;
  };
  ctx.provide("commands", { register });
  const fibers = [
    await ctx.plugin(WebServer, { host: "127.0.0.1", port: 0 }),
    await ctx.plugin((scope: unknown) => void Object.assign(new HostConnectionService(scope, []), additions)),
    await ctx.plugin(plugin),
  ];
  t.after(() => Promise.all(fibers.map((fiber) => fiber.dispose())));
  await waitUntil(t, () => handleCommand);
  const reportPath = `${host.dir}/dsh-problems/default.json`;
  return {
    url: `http://127.0.0.1:${ctx.get("webServer").port}/api/ward/call`,
    runCommand: (rawInput: string) => handleCommand({ rawInput, agent: { session: { header: { id: "s" } } } }),
    listProblems: () => (existsSync(reportPath) ? JSON.parse(readFileSync(reportPath, "utf8")).problems : []),
  };
}

const buildPost = (payload: object, cookie = "") => ({
  method: "POST",
  headers: { cookie },
  body: JSON.stringify({ type: "client-request", rpcId: "1", method: "ward/call", payload }),
});
const expectedAnswer = { type: "server-response", rpcId: "1", result: { ok: true, value: { value: "ok" } } };

test("the channel mounts through connection.fetch, and /ward off needs a browser that can apply it", async (t) => {
  t.mock.method(console, "error", () => {});
  const register = t.mock.fn<NonNullable<Connection["fetch"]>["register"]>();
  const web = await startWeb(t, { fetch: { register } });
  const route = register.mock.calls[0]?.arguments[0];
  assert.partialDeepStrictEqual(route, { path: "/api/ward/call", methods: ["POST"], requestBody: "buffered" });
  const post = async (payload: object) => (await route?.fetch(new Request(web.url, buildPost(payload))))?.json();
  assert.partialDeepStrictEqual(await web.runCommand(" off"), { kind: "error" });

  assert.deepEqual(await post({ method: "watch" }), expectedAnswer);
  assert.deepEqual(await web.runCommand(" off"), { kind: "success", text: acknowledgements.off });

  await post({ method: pluginMethods.reportMissingParts, args: ["notices", "unknown"] });
  assert.partialDeepStrictEqual(web.listProblems(), [{ part: "notices" }]);
  assert.partialDeepStrictEqual(await web.runCommand(" off"), { kind: "error" });
  assert.match((await web.runCommand("")).text, /^Ward: ok\nWard: .*pairing dialog are missing/);
  await post({ method: pluginMethods.reportMissingParts, args: [] });
  assert.deepEqual(web.listProblems(), []);
});

test("the channel mounts on a web server that authenticates nothing, and admits only DSH's owner", async (t) => {
  const admit = ({ headers: { cookie } }: IncomingMessage) =>
    cookie ? { peer: { principal: { kind: cookie } } } : { rejection: 401 };
  const web = await startWeb(t, { admit });
  const post = (cookie: string) => fetch(web.url, buildPost({ method: "watch" }, cookie));
  await waitUntil(t, async () => (await post("")).status === 401);
  assert.equal((await post("guest")).status, 403);
  assert.deepEqual(await (await post("owner")).json(), expectedAnswer);
  assert.deepEqual(web.listProblems(), []);
});

test("a channel that cannot mount is reported, and /ward off fails", async (t) => {
  const stderr = t.mock.method(console, "error", () => {});
  const web = await startWeb(t, {});
  assert.partialDeepStrictEqual(web.listProblems(), [{ part: "channel" }]);
  assert.match(stderr.mock.calls[0]?.arguments[0], /^Ward: .*pages cannot reach Ward.*webServer/);
  const { kind, text } = await web.runCommand(" off");
  assert.equal(kind, "error");
  assert.match(text, /^Ward: nothing was changed/);
});
