import { printStopNotices } from "../core/notifications.ts";
import type { AgentStatus, Delivery } from "../core/protocol.ts";
import type { ModelCaller } from "../core/relay.ts";
import type { AgentSession, SessionConnection, Shim } from "../core/shim.ts";
import { AdviceDeliverer } from "./deliver.ts";
import type { Agent, Context, Route, Session, SessionEvent, ToolCall, ToolPermission } from "./dsh.ts";
import { JobTracker } from "./jobs.ts";
import { createModelCaller } from "./relay.ts";
import { dshVersion, type LogFormatAdapter } from "./versions.ts";

/** The types of the records of calls. A script's inner calls have one pair in DSH 0.1.0, and another in later versions. */
const callTypes = new Set([
  "tool/call",
  "tool/result",
  "tool/code-dispatch-start",
  "tool/code-dispatch",
  "tool/ptc-dispatch-start",
  "tool/ptc-dispatch",
]);

/** The record types that the host reads. The others, mostly stream chunks and request headers, are most of a log. */
const forwardedTypes = callTypes.union(
  new Set(["turn/start", "turn/end", "step/end", "user/message", "assistant/message"]),
);

/** One session of DSH: forwards its log, and applies the host's decisions to its agent. */
export class DSHSession implements AgentSession {
  readonly #ctx: Context;
  readonly #session: Session;
  readonly #adapter: LogFormatAdapter;
  readonly #deliverer: AdviceDeliverer;
  readonly #connection: SessionConnection;
  /** The session whose subagent this is. */
  readonly #parent: DSHSession | undefined;
  readonly #isHeadless: boolean;
  readonly #jobs = new JobTracker();
  /** The log has no exit codes. One is kept here from the end of its call until the result is logged. */
  readonly #exitCodes = new Map<string, number>();
  /** The agent's working directory, once it has left the one in the header. */
  #cwd: string | undefined;
  #nextSeq = 0;
  /** The events that arrive while the history is being read from storage. */
  #deferredEvents: SessionEvent[] | undefined;

  constructor(ctx: Context, shim: Shim, session: Session, adapter: LogFormatAdapter, parent: DSHSession | undefined) {
    this.#ctx = ctx;
    this.#session = session;
    this.#adapter = adapter;
    this.#deliverer = new AdviceDeliverer(adapter);
    this.#parent = parent;
    this.#isHeadless = ctx.get("headlessStartup") !== undefined;
    const { header } = session;
    const subagent = header.origin === "subagent";
    const identity = {
      agent: "dsh",
      id: header.id,
      dir: header.cwd ?? process.cwd(),
      log: ctx.get("sessionPersistence")?.locate?.(header)?.path,
      parent: header.parentSession,
      subagent,
      wakes: !subagent && !this.#isHeadless,
    };
    this.#connection = shim.connectSession(identity, this);

    const history = session.events ?? session.snapshotEvents?.() ?? (session.seq === 0 ? [] : undefined);
    if (history) for (const event of history) this.#processEvent(event, false);
    else this.#connection.forwarder.historyLoading = this.#loadStoredHistory(session.seq);
  }

  handleEvent(event: SessionEvent): void {
    if (this.#deferredEvents) this.#deferredEvents.push(event);
    else this.#processEvent(event, true);
    if (event.type === "turn/start") this.#connection.ensureStarted();
    if (event.type === "request/context") this.updateStatus();
  }

  recordExitCode(callId: string, exitCode: unknown): void {
    if (typeof exitCode === "number") this.#exitCodes.set(callId, exitCode);
  }

  updateStatus(): void {
    void this.#connection.status.update();
  }

  end(): void {
    this.#connection.end();
  }

  /** Returns the host's "deny" or "ask" decision for `call`, or undefined if there is none. */
  async decideToolCall({ callId, name, arguments: args, signal }: ToolCall): Promise<ToolPermission | undefined> {
    const decision = await this.#connection.decideToolCall({ callId, tool: name, args, cwd: this.#cwd }, signal);
    const { action, reason } = decision ?? {};
    return action === "deny" || action === "ask" ? { kind: action, reason } : undefined;
  }

  async handleTurnStopping(agent: Agent, signal: AbortSignal): Promise<void> {
    const decision = await this.#connection.decideStop(signal);
    if (signal.aborted) return;
    if (decision?.continue) this.#deliverer.deliver(agent, decision.continue, "steer");
    if (this.#isHeadless) printStopNotices(decision);
  }

  getStatus(): AgentStatus {
    const { provider, model } = this.#getRoute();
    return { state: this.#findAgent()?.status ?? "idle", version: dshVersion, route: provider, model };
  }

  deliverAdvice(delivery: Delivery): void {
    const agent = this.#findAgent();
    if (!agent) return;
    this.#deliverer.deliver(agent, delivery, agent.status === "running" ? delivery.whenRunning : delivery.whenIdle);
  }

  withdrawAdvice(id: string): void {
    this.#findAgent()?.inbox.remove(id);
  }

  createModelCaller(): ModelCaller {
    return createModelCaller(this.#ctx.get("llm"), this.#getRoute(), this.#adapter);
  }

  #getRoute(): Partial<Route> {
    return this.#session.requestContext() ?? this.#findAgent()?.options ?? {};
  }

  #findAgent(): Agent | undefined {
    return this.#connection.forwarder.ended ? undefined : this.#ctx.get("agents")?.get(this.#session.header.id);
  }

  /** Reads the first `eventCount` events from storage, for a DSH that does not keep its log in memory. */
  async #loadStoredHistory(eventCount: number): Promise<void> {
    const deferredEvents: SessionEvent[] = [];
    this.#deferredEvents = deferredEvents;
    try {
      await this.#ctx.get("sessions")?.flush(this.#session);
      const reader = await this.#ctx.get("sessionPersistence")?.open?.(this.#session.header.id, "read");
      const { events = [] } = (await reader?.read().finally(() => reader.close())) ?? {};
      for (const event of events.slice(0, eventCount)) this.#processEvent(event, false);
      if (events.length < eventCount) throw new Error(`storage has ${events.length} of ${eventCount} records`);
    } catch (error) {
      const gapReason = `DSH's earlier records could not be read: ${error}`;
      this.#connection.forwarder.append({ id: `history:${eventCount}`, isLogged: false, gapReason });
    }
    this.#deferredEvents = undefined;
    for (const event of deferredEvents) this.#processEvent(event, true);
  }

  #processEvent(event: SessionEvent, isLive: boolean): void {
    const { type, seq, time, surfaceOp, data } = event;
    // A session that is first seen through an event already has that event in its history.
    if (seq < this.#nextSeq) return;
    this.#nextSeq = seq + 1;
    this.#deliverer.observeEvent(event);
    if (type === "working-directory/change") this.#cwd = data.cwd;
    if (type === "step/end") this.#exitCodes.clear();
    if (!forwardedTypes.has(type)) return;

    const { header, inheritedEventCount = header.seedLength ?? 0 } = this.#session;
    const callId = data.subCallId ?? data.callId ?? data.message?.source.callId ?? "";
    const value = {
      type,
      seq,
      time,
      surfaceOp,
      // `meta` duplicates a tool result for DSH's web UI, and `stream` holds a reply's chunks.
      data: { ...data, meta: undefined, stream: undefined },
      exitCode: this.#exitCodes.get(callId),
      jobCallId: this.#jobs.observeEvent(event, callId),
      live: isLive || undefined,
      inherited: seq < inheritedEventCount || undefined,
      cwd: this.#cwd,
    };
    this.#exitCodes.delete(callId);
    // After a crash DSH may reuse a seq, but not with the same time.
    this.#connection.forwarder.append({ id: `${seq}:${time}`, isLogged: true, value });
    if (!isLive || !(callTypes.has(type) || value.jobCallId)) return;
    // A subagent's calls are evidence for its ancestors' claims. Its messages are not.
    const copy = { ...value, subagent: header.id, cwd: this.#cwd ?? header.cwd };
    for (let ancestor = this.#parent; ancestor; ancestor = ancestor.#parent)
      ancestor.#connection.forwarder.append({ id: `${header.id}:${seq}:${time}`, isLogged: false, value: copy });
  }
}
