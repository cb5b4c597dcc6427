import { CommandStream } from "./command-stream.ts";
import { probeTimeoutMs, requestStopDecision, requestToolDecision } from "./decisions.ts";
import { EventForwarder } from "./event-forwarder.ts";
import { runCatchingErrors } from "./notifications.ts";
import type { AgentStatus, Command, Delivery, SessionInfo, StopDecision, ToolCall, ToolDecision } from "./protocol.ts";
import { type ModelCaller, ModelRelay } from "./relay.ts";
import { StatusSync } from "./status.ts";
import { runWithTimeout } from "./timers.ts";

/** DSH allows its plugins 5 s to clean up. */
const exitTimeoutMs = 3000;

/** The maximum number of ended sessions that stay in memory while Ward is unreachable. */
const maxUnsentSessions = 32;

/** The maximum number of ended sessions for which model calls are still relayed, so that their last reviews finish. */
const maxEndedCallers = 256;

/** What the shim needs from one session of an agent. */
export interface AgentSession {
  getStatus(): AgentStatus;
  /** Delivers advice at most once, although the host repeats it until it has the receipt. */
  deliverAdvice(delivery: Delivery): void;
  withdrawAdvice(id: string): void;
  /** The result must work after the session has ended, and must not keep it in memory. */
  createModelCaller(): ModelCaller;
}

/** One session's connection to the host. */
export interface SessionConnection {
  readonly info: SessionInfo;
  readonly forwarder: EventForwarder;
  readonly status: StatusSync;
  /** Resolves to undefined if Ward does not respond in time, as does decideStop. */
  decideToolCall(call: ToolCall, signal: AbortSignal): Promise<ToolDecision | undefined>;
  decideStop(signal: AbortSignal): Promise<StopDecision | undefined>;
  /** Connects, and starts Ward if it is not running and autostart is enabled. */
  ensureStarted(): void;
  end(): void;
}

interface TrackedSession extends SessionConnection {
  session: AgentSession;
}

/** Connects the sessions of one agent process to the host. It knows nothing of any particular agent. */
export class Shim {
  readonly #tracked = new Map<string, TrackedSession>();
  readonly #endedCallers = new Map<string, ModelCaller>();
  readonly #relay = new ModelRelay();
  #started = false;
  #exiting = false;
  readonly #stream = new CommandStream({
    onOpen: () => {
      for (const { forwarder } of this.#tracked.values()) forwarder.scheduleSend();
    },
    onCommand: (command) => void runCatchingErrors(() => this.#executeCommand(command)),
    onClose: () => {
      for (const { status } of this.#tracked.values()) status.stop();
      this.#relay.abortAllCalls();
    },
  });

  get isExiting(): boolean {
    return this.#exiting;
  }

  get hasLiveSessions(): boolean {
    return this.#tracked.values().some(({ forwarder }) => !forwarder.ended);
  }

  /** Starts forwarding for `session`. The caller appends the session's history, and then each new record. */
  connectSession(identity: Omit<SessionInfo, "shim" | "relays">, session: AgentSession): SessionConnection {
    // A session that is resumed before its end was sent continues as if it had not ended.
    const existing = this.#tracked.get(identity.id);
    existing?.forwarder.stopSending();
    existing?.status.stop();
    const stream = this.#stream;
    const info: SessionInfo = { ...identity, shim: stream.id, relays: true };
    const status = new StatusSync(() => session.getStatus());
    const forwarder = new EventForwarder(info, stream, (ack, ended) => {
      status.start(ack);
      if (ended) void runCatchingErrors(() => this.#untrackSession(tracked));
    });
    const tracked: TrackedSession = {
      session,
      info,
      forwarder,
      status,
      decideToolCall: (call, signal) => requestToolDecision(stream, forwarder, call, signal),
      decideStop: (signal) => requestStopDecision(stream, forwarder, signal),
      ensureStarted: () => stream.ensureStarted(),
      end: () => this.#endSession(tracked),
    };
    this.#tracked.set(info.id, tracked);
    forwarder.scheduleSend();
    stream.ensureStarted();
    if (!this.#started) void stream.runReconnectLoop();
    this.#started = true;
    return tracked;
  }

  /** Ends every session, and sends what is pending. */
  async shutDown(): Promise<void> {
    this.#exiting = true;
    const remaining = [...this.#tracked.values()];
    for (const { forwarder } of remaining) {
      forwarder.stopSending();
      forwarder.end();
    }
    await runWithTimeout(
      this.#stream.timedOut ? probeTimeoutMs : exitTimeoutMs,
      new AbortController().signal,
      async (signal) => {
        await this.#stream.startup;
        await this.#stream.connect();
        await Promise.allSettled(
          remaining.map(({ forwarder, status }) => forwarder.flush(signal).then(() => status.finish())),
        );
      },
    ).catch(() => {});
    for (const { status } of remaining) status.stop();
    this.#stream.close();
  }

  #endSession(tracked: TrackedSession): void {
    tracked.forwarder.end();
    const unsent = [...this.#tracked.values()].filter(({ forwarder }) => forwarder.ended);
    for (const oldest of unsent.slice(0, -maxUnsentSessions))
      void runCatchingErrors(() => this.#untrackSession(oldest));
  }

  async #untrackSession(tracked: TrackedSession): Promise<void> {
    const { id } = tracked.info;
    if (this.#tracked.get(id) === tracked) this.#tracked.delete(id);
    tracked.forwarder.stopSending();
    if (!this.#exiting) this.#endedCallers.set(id, tracked.session.createModelCaller());
    for (const oldest of [...this.#endedCallers.keys()].slice(0, -maxEndedCallers)) this.#endedCallers.delete(oldest);
    await tracked.status.finish();
  }

  async #executeCommand(command: Command): Promise<void> {
    const tracked = this.#tracked.get(command.session);
    const liveSession = tracked?.forwarder.ended ? undefined : tracked?.session;
    if (command.deliver) liveSession?.deliverAdvice(command.deliver);
    if (command.withdraw) liveSession?.withdrawAdvice(command.withdraw);
    if (command.abortModel) this.#relay.abortCall(command.abortModel);
    if (command.model && !this.#exiting) {
      const caller = tracked?.session.createModelCaller() ?? this.#endedCallers.get(command.session);
      await this.#relay.relayCall(command.model, caller);
    }
  }
}
