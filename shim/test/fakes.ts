// A fake host and a fake DSH, for the cases that cannot be triggered with the real ones.

import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { createServer, type RequestListener, type ServerResponse } from "node:http";
import { json } from "node:stream/consumers";
import type { TestContext } from "node:test";
import { type Batch, type Command, routes } from "../src/core/protocol.ts";
import type { Agent, Context, Llm, Message, SessionEvent, ToolPermission } from "../src/dsh/dsh.ts";
import { apply } from "../src/dsh/index.ts";

type Body = Omit<Batch, "records"> & { records?: (SessionEvent & Record<string, unknown>)[] };

/** Returns true if it handles the request, or false to send the default acknowledgement. */
type RequestOverride = (route: string, body: Body, response: ServerResponse) => boolean;

export async function startHost(t: TestContext, override: RequestOverride = () => false, serveAPI?: RequestListener) {
  const dir = mkdtempSync("/tmp/shim");
  process.env.WARD_HOME = dir;
  const accepted: { route: string; body: Body }[] = [];
  let commands: ServerResponse | undefined;
  /** The stored cursor of each session. */
  const cursors = new Map<string, string>();
  const server = createServer(async (request, response) => {
    const route = request.url?.split("?")[0] ?? "";
    if (route === routes.commands) {
      commands = response;
      response.write("\n");
    } else if (serveAPI && route.startsWith("/apis/")) {
      serveAPI(request, response);
    } else if (request.method !== "POST") {
      response.writeHead(404).end();
    } else {
      const body = (await json(request)) as Body;
      if (override(route, body, response)) return;
      accepted.push({ route, body });
      if (body.cursor) cursors.set(body.session.id, body.cursor);
      const ack = { name: "s", namespace: "default", cursor: cursors.get(body.session?.id) };
      response.end(JSON.stringify(route === routes.events ? ack : {}));
    }
  });
  await once(server.listen(`${dir}/ward.sock`), "listening");
  t.after(() => {
    server.close().closeAllConnections();
    rmSync(dir, { recursive: true });
  });
  return {
    dir,
    cursors,
    /** Returns the records that the events route has accepted for a session. */
    listRecords: (id = "s") =>
      accepted.flatMap(({ route, body }) =>
        route === routes.events && body.session.id === id ? (body.records ?? []) : [],
      ),
    listBodies: (route: string) => accepted.filter((request) => request.route === route).map(({ body }) => body),
    command: (command: Partial<Command>) => commands?.write(`${JSON.stringify({ session: "s", ...command })}\n`),
    dropStream: () => commands?.destroy(),
  };
}

export function waitUntil(t: TestContext, condition: () => unknown) {
  return t.waitFor(async () => assert.ok(await condition()), { timeout: 30_000, interval: 20 });
}

export function startDSH(t: TestContext, { version = 0, llm = undefined as Llm | undefined } = {}) {
  const listeners = new Map<string, (...args: unknown[]) => unknown>();
  const emit = (name: string, ...args: unknown[]) => listeners.get(name)?.(...args);
  const events: SessionEvent[] = [];
  const nextStep: Message[] = [];
  /** The agent methods that the shim has called. */
  const actions: string[] = [];
  const appendEvent = (type: string, data: object = {}) => {
    const event = { type, seq: events.length, time: 1, data };
    events.push(event);
    emit("session/event", agent.session, event);
  };
  const createEnqueuer = (channel: string) => (message: Message) => {
    actions.push(`${channel} ${message.id}`);
    nextStep.push(message);
    appendEvent("agent/inbox/spliced", { inserted: [message] });
  };
  const agent: Agent = {
    session: {
      header: { version, id: "s", cwd: "/project" },
      requestContext: () => undefined,
      seq: 0,
      ...(version >= 3 ? { snapshotEvents: () => events, inheritedEventCount: 1 } : { events }),
    },
    status: "running",
    options: { provider: "own-route", model: "own-model" },
    inbox: { nextTurn: [], nextStep, remove: (id) => actions.push(`remove ${id}`) > 0 },
    inject: createEnqueuer("inject"),
    steer: createEnqueuer("steer"),
    followup: createEnqueuer("followup"),
    cancel: (_, { keepInbox }) => actions.push(`cancel keepInbox=${keepInbox}`),
  };
  const services: Record<string, unknown> = { agents: { get: () => agent }, llm };
  let exit = async () => {};
  apply({
    on: (name: string, listener: () => unknown) => listeners.set(name, listener),
    get: (name: string) => services[name],
    inject: () => {},
    effect: (start: () => () => Promise<void>) => {
      exit = start();
    },
  } as unknown as Context);
  t.after(exit);
  emit("session/created", agent.session);
  return {
    agent,
    emit,
    actions,
    append: appendEvent,
    exit,
    dispose: () => emit("session/disposed", agent.session),
    /** Empties the inbox, as the start of a step or a cancel does. */
    drainInbox: (outcome?: string) =>
      appendEvent("agent/inbox/spliced", { removedCount: nextStep.splice(0).length, outcome }),
    stop: (signal = t.signal) => emit("agent/turn-stopping", { agent, signal }),
    callTool: (downstream: ToolPermission = { kind: "allow" }) =>
      emit(
        "tools/pre-execute",
        { callId: "c", name: "bash", arguments: {}, agent, signal: t.signal },
        async () => downstream,
      ),
  };
}
