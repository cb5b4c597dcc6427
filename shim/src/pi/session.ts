import { basename } from "node:path";
import { printStopNotices, stripControlCharacters } from "../core/notifications.ts";
import type { Advice, AgentStatus, Delivery } from "../core/protocol.ts";
import type { ModelCaller } from "../core/relay.ts";
import type { AgentSession, SessionConnection, Shim } from "../core/shim.ts";
import { readAgentVersion } from "../core/version.ts";
import { adviceType, PiLog } from "./log.ts";
import type {
  Boundary,
  BoundaryResult,
  Context,
  CustomMessage,
  ErrorClassifier,
  Events,
  ExtensionAPI,
  Model,
  ModelRegistry,
  ToolCallResult,
} from "./pi.ts";
import { createModelCaller } from "./relay.ts";

const piVersion = readAgentVersion("@earendil-works/pi-coding-agent");

/** One session of pi: forwards its log, and applies the host's decisions to its agent. */
export class PiSession implements AgentSession {
  readonly connection: SessionConnection;
  readonly log: PiLog;

  readonly #pi: ExtensionAPI;
  readonly #ctx: Context;
  readonly #classifier: ErrorClassifier;
  readonly #modelRegistry: ModelRegistry;
  /**
   * The advice that pi has not been given. pi's own queue cannot withdraw a message, and an abort discards it, so
   * advice is kept here until the moment at which pi appends it.
   */
  readonly #inbox = new Map<string, Delivery>();
  /** The advice that pi has been given in this run, and may not have logged yet. */
  readonly #sentIds = new Set<string>();
  #model: Model | undefined;
  #isRunning = false;
  /** Whether the run was aborted to deliver advice, rather than by the user. */
  #isCancelling = false;

  constructor(pi: ExtensionAPI, ctx: Context, shim: Shim, classifier: ErrorClassifier) {
    this.#pi = pi;
    this.#ctx = ctx;
    this.#classifier = classifier;
    this.#modelRegistry = ctx.modelRegistry;
    this.#model = ctx.model;
    const { sessionManager } = ctx;
    const parentFile = sessionManager.getHeader()?.parentSession;
    const identity = {
      agent: "pi",
      id: sessionManager.getSessionId(),
      dir: ctx.cwd,
      log: sessionManager.getSessionFile(),
      // A session's file is named TIMESTAMP_ID.jsonl.
      parent: parentFile && basename(parentFile, ".jsonl").replace(/^[^_]*_/, ""),
      subagent: false,
      wakes: ctx.mode === "tui" || ctx.mode === "rpc",
    };
    this.connection = shim.connectSession(identity, this);
    this.log = new PiLog(sessionManager, this.connection.forwarder);
  }

  forwardNewEntries(): void {
    this.log.forwardNewEntries();
  }

  updateStatus(): void {
    this.#model = this.#ctx.model;
    void this.connection.status.update();
  }

  end(): void {
    this.connection.status.onChange = undefined;
    this.#isRunning = false;
    this.connection.end();
    this.forwardNewEntries();
  }

  handleRunStart({ messageType }: Events["before_agent_start"]): void {
    this.#isRunning = true;
    if (messageType === "custom") this.log.appendRunStart();
    this.connection.ensureStarted();
    this.updateStatus();
    // pi puts these after the message that starts this run.
    for (const message of this.#takeInbox()) this.#pi.sendMessage(message, { deliverAs: "nextTurn" });
  }

  /** Asks the user if the host does. Without a UI nobody can approve the call, so it is blocked. */
  async decideToolCall({ toolCallId, toolName, input }: Events["tool_call"]): Promise<ToolCallResult | undefined> {
    const { signal = new AbortController().signal, hasUI, ui } = this.#ctx;
    // A script has no effect but its inner calls, which arrive here themselves.
    if (toolName === "codemode") return undefined;
    const decision = await this.connection.decideToolCall({ callId: toolCallId, tool: toolName, args: input }, signal);
    const { action, reason = "" } = decision ?? {};
    if (action !== "deny" && action !== "ask") return undefined;
    const title = `Ward: allow this call of ${toolName}?`;
    if (action === "ask" && hasUI && (await ui.confirm(title, stripControlCharacters(reason), { signal })))
      return undefined;
    return { block: true, reason };
  }

  /** Appends the pending advice if another model call follows. After the last step, handleStop does. */
  handleStepEnd(event: Events["turn_end"]): BoundaryResult | undefined {
    if (event.outcome !== "completed" || event.toolResults.length === 0 || this.#isCancelling) return undefined;
    return this.#inbox.size > 0 ? { entries: this.#appendInbox(event) } : undefined;
  }

  async handleStop(event: Boundary): Promise<BoundaryResult | undefined> {
    if (event.outcome !== "completed") return undefined;
    // If another extension continues the run, this is not its stop.
    if (this.#inbox.size === 0 && !event.continue) {
      const decision = await this.connection.decideStop(this.#ctx.signal ?? new AbortController().signal);
      if (decision?.continue) this.#enqueue({ ...decision.continue, whenRunning: "steer", whenIdle: "steer" });
      printStopNotices(decision);
    }
    return this.#inbox.size > 0 ? { entries: this.#appendInbox(event), continue: true } : undefined;
  }

  handleRunEnd({ aborted }: Events["agent_settled"]): void {
    const isCancelled = this.#isCancelling;
    this.#isRunning = this.#isCancelling = false;
    this.#sentIds.clear();
    this.log.appendRunEnd(aborted, this.#classifier);
    this.updateStatus();
    // After the user's own abort, advice waits for the next prompt.
    const hasWakingAdvice = this.#inbox.values().some(({ whenIdle }) => whenIdle !== "inject");
    if (isCancelled || (hasWakingAdvice && !aborted)) this.#wakeAgent();
  }

  getStatus(): AgentStatus {
    const state = this.#isRunning ? "running" : "idle";
    return { state, version: piVersion, route: this.#model?.provider, model: this.#model?.id };
  }

  deliverAdvice(delivery: Delivery): void {
    this.forwardNewEntries();
    if (!this.#enqueue(delivery)) return;
    if (!this.#isRunning) {
      if (delivery.whenIdle !== "inject") this.#wakeAgent();
    } else if (delivery.whenRunning === "cancel") {
      this.#isCancelling = true;
      this.#ctx.abort();
    }
  }

  withdrawAdvice(id: string): void {
    this.#inbox.delete(id);
  }

  createModelCaller(): ModelCaller {
    return createModelCaller(this.#modelRegistry, this.#model, this.#classifier);
  }

  /** Returns false if the agent has, or is about to get, this advice. */
  #enqueue(delivery: Delivery): boolean {
    const { id } = delivery;
    if (this.#inbox.has(id) || this.#sentIds.has(id) || this.log.deliveredIds.has(id)) return false;
    this.#inbox.set(id, delivery);
    return true;
  }

  /** Starts a run with the oldest advice. handleRunStart adds the rest. */
  #wakeAgent(): void {
    const [oldest] = this.#inbox.values();
    if (oldest && this.connection.info.wakes)
      this.#pi.sendMessage(this.#takeAdvice(oldest), { deliverAs: "steer", triggerTurn: true });
  }

  #appendInbox({ entries }: Boundary): object[] {
    return [...entries, ...this.#takeInbox().map((message) => ({ type: "custom_message", ...message }))];
  }

  #takeInbox(): CustomMessage[] {
    return [...this.#inbox.values()].map((advice) => this.#takeAdvice(advice));
  }

  #takeAdvice({ id, text, summary }: Advice): CustomMessage {
    this.#inbox.delete(id);
    this.#sentIds.add(id);
    return { customType: adviceType, content: text, display: true, details: { id, summary } };
  }
}
