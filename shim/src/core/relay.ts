import { type ModelCall, type ModelOutcome, routes } from "./protocol.ts";
import { sendJSON } from "./socket.ts";

/** Without a limit, an agent would request the model's maximum output. */
const defaultMaxTokens = 4096;

/** Makes a model call with the agent's credentials. It may throw. */
export type ModelCaller = (call: ModelCall, signal: AbortSignal) => Promise<ModelOutcome>;

/** Runs the host's model calls, and sends it their outcomes. */
export class ModelRelay {
  readonly #controllers = new Map<string, AbortController>();

  /** `caller` is undefined if the call's session is no longer known. It never rejects. */
  async relayCall(call: ModelCall, caller: ModelCaller | undefined): Promise<void> {
    const controller = new AbortController();
    const { signal } = controller;
    this.#controllers.set(call.id, controller);
    let outcome: ModelOutcome;
    try {
      if (!caller) throw new Error("the session has ended");
      const maxTokens = call.request.maxTokens > 0 ? call.request.maxTokens : defaultMaxTokens;
      outcome = await caller({ ...call, request: { ...call.request, maxTokens } }, signal);
    } catch (error) {
      outcome = { failure: { code: "TRANSPORT", message: String(error) } };
    }
    // If the send fails, the host is no longer waiting for the reply.
    await sendJSON(routes.modelReply, { id: call.id, ...outcome }, { signal }).catch(() => {});
    this.#controllers.delete(call.id);
  }

  abortCall(id: string): void {
    this.#controllers.get(id)?.abort();
  }

  abortAllCalls(): void {
    for (const controller of this.#controllers.values()) controller.abort();
  }
}
