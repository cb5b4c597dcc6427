import type { Advice, Channel } from "../core/protocol.ts";
import type { Agent, SessionEvent } from "./dsh.ts";
import { buildPluginMessage, type LogFormatAdapter } from "./versions.ts";

const adviceIdPrefix = "ward-";

/** Delivers advice to one session at most once. It learns what was delivered from DSH's log, so also across restarts. */
export class AdviceDeliverer {
  readonly #adapter: LogFormatAdapter;
  readonly #readIds = new Set<string>();
  /** The advice that has ever been in the inbox. */
  readonly #queuedIds = new Set<string>();
  /** Whether DSH has dequeued messages for a step that has not started. They are in neither the inbox nor the log. */
  #isStepStarting = false;

  constructor(adapter: LogFormatAdapter) {
    this.#adapter = adapter;
  }

  observeEvent({ type, data }: SessionEvent): void {
    if (type === "step/start" || type === "turn/end") this.#isStepStarting = false;
    if (type === "user/message" && data.id?.startsWith(adviceIdPrefix)) this.#readIds.add(data.id);
    if (type !== "agent/inbox/spliced") return;
    if (data.removedCount && data.outcome !== "canceled") this.#isStepStarting = true;
    for (const { id } of data.inserted ?? []) if (id.startsWith(adviceIdPrefix)) this.#queuedIds.add(id);
  }

  deliver(agent: Agent, advice: Advice, channel: Channel): void {
    if (this.#hasMessage(agent, advice.id)) return;
    const message = buildPluginMessage(this.#adapter, advice.id, advice.text, advice.summary);
    if (channel !== "cancel") {
      agent[channel](message);
      return;
    }
    agent.cancel({ kind: "hook", reason: advice.summary }, { keepInbox: true });
    agent.steer(message);
    // After a cancel, DSH queues a steer as a turn of its own. The user's queued prompts would run without it.
    if (agent.inbox.nextTurn.findIndex(({ id }) => id === advice.id) > 0) {
      agent.inbox.remove(advice.id);
      agent.inject(message);
    }
  }

  /** Whether the message with `id` is queued or was read. False if a cancel discarded it. */
  #hasMessage({ inbox }: Agent, id: string): boolean {
    if ([...inbox.nextStep, ...inbox.nextTurn].some((message) => message.id === id)) return true;
    return this.#readIds.has(id) || (this.#isStepStarting && this.#queuedIds.has(id));
  }
}
