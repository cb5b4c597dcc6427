// The host half of Ward's DSH plugin. It has no policy: it reports agent events and applies Ward's decisions.

import { runCatchingErrors } from "../core/notifications.ts";
import { Shim } from "../core/shim.ts";
import type { Context, Session } from "./dsh.ts";
import { ProblemReport } from "./problems.ts";
import { DSHSession } from "./session.ts";
import { findLogFormatAdapter } from "./versions.ts";
import { registerWebUI } from "./web-ui.ts";

export const name = "ward";

/** A service that is required here and missing from a profile would abort DSH's boot, so each is looked up on use. */
export const inject: string[] = [];

export function apply(ctx: Context): void {
  const problems = new ProblemReport();
  void runCatchingErrors(() => registerListeners(ctx, problems));
  void runCatchingErrors(() => registerWebUI(ctx, problems));
}

function registerListeners(ctx: Context, problems: ProblemReport): void {
  const shim = new Shim();
  const trackedSessions = new WeakMap<Session, DSHSession>();
  const liveSessions = new Map<string, DSHSession>();

  /** Returns the state of `session`, which is tracked from the first time that it is seen. */
  const trackSession = (session: Session): DSHSession | undefined => {
    if (shim.isExiting || trackedSessions.has(session)) return trackedSessions.get(session);
    const adapter = findLogFormatAdapter(session);
    if (!adapter) {
      problems.set("sessions", `log format ${session.header?.version} is not supported`);
      return undefined;
    }
    const { id, origin, parentSession = "" } = session.header;
    const parent = origin === "subagent" ? liveSessions.get(parentSession) : undefined;
    const tracked = new DSHSession(ctx, shim, session, adapter, parent);
    trackedSessions.set(session, tracked);
    liveSessions.set(id, tracked);
    return tracked;
  };

  const withSession = <Result>(session: Session | undefined, task: (tracked: DSHSession) => Result | Promise<Result>) =>
    runCatchingErrors(() => {
      const tracked = session && trackSession(session);
      return tracked && task(tracked);
    });

  ctx.effect(() => () => runCatchingErrors(() => shim.shutDown()));
  ctx.on("session/created", (session) => void runCatchingErrors(() => trackSession(session)));
  ctx.on("session/event", (session, event) => void withSession(session, (tracked) => tracked.handleEvent(event)));
  ctx.on("session/disposed", (session) => {
    void withSession(session, (tracked) => {
      if (liveSessions.get(session.header.id) === tracked) liveSessions.delete(session.header.id);
      tracked.end();
    });
  });
  ctx.on("agent/status", ({ agent }) => void withSession(agent?.session, (tracked) => tracked.updateStatus()));
  ctx.on("agent/turn-stopping", ({ agent, signal }) =>
    withSession(agent?.session, (tracked) => tracked.handleTurnStopping(agent, signal)),
  );
  ctx.on("tools/result", (call, result) => {
    void withSession(call.agent?.session, (tracked) => tracked.recordExitCode(call.callId, result.value?.exitCode));
  });
  ctx.on("tools/pre-execute", async (call, next) => {
    const permission = await withSession(call.agent?.session, (tracked) => tracked.decideToolCall(call));
    if (permission?.kind === "deny") return permission;
    // Ward's "ask" must not override another plugin's "deny".
    const downstream = await next();
    return permission && downstream.kind !== "deny" ? permission : downstream;
  });
}
