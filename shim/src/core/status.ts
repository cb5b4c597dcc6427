import { cannotReviewCode, printNotice } from "./notifications.ts";
import { type Ack, type AgentStatus, apiVersion, type SessionStatus } from "./protocol.ts";
import { openJSONStream, sendJSON } from "./socket.ts";
import { retryIntervalMs, sleepUnref } from "./timers.ts";

/**
 * The advisor states that only the user can clear. OverBudget is omitted: advisors share a budget, so the host reports
 * it once.
 */
const terminalStates = new Set(["NoModel", "Halted"]);

const writeTimeoutMs = 10_000;

interface SessionObject {
  status?: SessionStatus;
}

/** Watches one Session object, writes its status.agent, and notifies the user of advisors that cannot review. */
export class StatusSync {
  readonly #getAgentStatus: () => AgentStatus;
  readonly #retryDelayMs: number;
  /** Called whenever the object changes, and when the watch stops. */
  onChange: (() => void) | undefined;
  #object: Ack | undefined;
  #watchController: AbortController | undefined;
  /** The last observed status. Undefined while the object does not exist. */
  #observedStatus: SessionStatus | undefined;
  #writeQueue = Promise.resolve();
  /** The one scheduled retry of a failed write. */
  #retryTimer: NodeJS.Timeout | undefined;

  constructor(getAgentStatus: () => AgentStatus, retryDelayMs = retryIntervalMs) {
    this.#getAgentStatus = getAgentStatus;
    this.#retryDelayMs = retryDelayMs;
  }

  /** Starts watching `object`, unless a watch is already running. */
  start(object: Ack): void {
    if (this.#watchController) return;
    this.#object = object;
    this.#watchController = new AbortController();
    void this.#runWatchLoop(object, this.#watchController.signal);
  }

  stop(): void {
    this.#watchController?.abort();
    this.#watchController = undefined;
    this.#observedStatus = undefined;
    this.onChange?.();
  }

  /** Writes status.agent if the object exists and has a different value. It never rejects. */
  update(): Promise<void> {
    this.#writeQueue = this.#writeQueue.then(() => this.#writeStatus()).catch(() => this.#scheduleRetry());
    return this.#writeQueue;
  }

  /** Writes the status a final time, even if the watch has not reported the object yet, and stops. */
  async finish(): Promise<void> {
    this.#observedStatus ??= {};
    await this.update();
    this.stop();
  }

  #scheduleRetry(): void {
    clearTimeout(this.#retryTimer);
    this.#retryTimer = setTimeout(() => void this.update(), this.#retryDelayMs).unref();
  }

  async #runWatchLoop(object: Ack, signal: AbortSignal): Promise<void> {
    const path = `${buildCollectionPath(object)}?watch=true&fieldSelector=metadata.name%3D${object.name}`;
    while (!signal.aborted) {
      try {
        for await (const change of await openJSONStream<{ type: string; object: SessionObject }>(path, signal)) {
          if (change.type === "ERROR") break;
          if (change.type === "DELETED") this.#observedStatus = undefined;
          else this.#handleObject(change.object);
          void this.update();
        }
      } catch {
        // The API server may be unreachable while the host is running.
      }
      await sleepUnref(this.#retryDelayMs);
    }
  }

  #handleObject({ status = {} }: SessionObject): void {
    this.#observedStatus = status;
    this.onChange?.();
    for (const { name, state, message } of status.advisors ?? []) {
      if (!terminalStates.has(state)) continue;
      printNotice({
        text: `advisor ${name} cannot review (${state}): ${message ?? ""}`,
        codes: [{ code: cannotReviewCode, args: { advisor: name, state } }],
      });
    }
  }

  async #writeStatus(): Promise<void> {
    if (!this.#object || !this.#observedStatus) return;
    const agent = this.#getAgentStatus();
    const written = this.#observedStatus.agent;
    if ((Object.keys(agent) as (keyof AgentStatus)[]).every((key) => agent[key] === written?.[key])) return;
    const { name, namespace } = this.#object;
    const result = await sendJSON<SessionObject>(
      `${buildCollectionPath(this.#object)}/${name}/status?fieldManager=ward-shim&force=true`,
      { apiVersion, kind: "Session", metadata: { name, namespace }, status: { agent } },
      { method: "PATCH", contentType: "application/apply-patch+yaml", signal: AbortSignal.timeout(writeTimeoutMs) },
    );
    if (this.#observedStatus) this.#handleObject(result);
  }
}

function buildCollectionPath({ namespace }: Ack): string {
  return `/apis/${apiVersion}/namespaces/${namespace}/sessions`;
}
