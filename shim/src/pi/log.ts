import { randomUUID } from "node:crypto";
import type { EventForwarder } from "../core/event-forwarder.ts";
import type { Block, Entry, ErrorClassifier, Events, Message, SessionManager } from "./pi.ts";

/** The `customType` of Ward's messages. */
export const adviceType = "ward";

const forwardedRoles = new Set(["user", "assistant", "toolResult"]);
const shellTools = new Set(["bash", "powershell"]);

/** pi keeps the summaries of as many inner calls. */
const maxNestedOutputs = 256;
const maxTailChars = 2000;

/**
 * Forwards the entries of pi's log, and records for what the log lacks: the results of a script's inner calls, and
 * where a run starts and ends. internal/transcript/pi.go parses both.
 */
export class PiLog {
  /** The ids of the advice that the log has. */
  readonly deliveredIds = new Set<string>();

  readonly #sessionManager: SessionManager;
  readonly #forwarder: EventForwarder;
  /** The ends of the outputs of each running script's commands, by the ids of the script and the command. */
  readonly #nestedOutputs = new Map<string, Map<string, string>>();
  #entryCount = 0;
  /** The latest message of the user or the model. */
  #step: Entry | undefined;

  constructor(sessionManager: SessionManager, forwarder: EventForwarder) {
    this.#sessionManager = sessionManager;
    this.#forwarder = forwarder;
    // A fork's header is newer than the entries that it copied.
    const { parentSession, timestamp = "" } = sessionManager.getHeader() ?? {};
    for (const entry of this.#takeNewEntries())
      this.#appendEntry(entry, { inherited: (!!parentSession && entry.timestamp <= timestamp) || undefined });
  }

  forwardNewEntries(): void {
    // Whether a reply ends the run is known only when the run settles.
    for (const entry of this.#takeNewEntries()) this.#appendEntry(entry, { live: true });
  }

  /** Records the start of a run that has no prompt. */
  appendRunStart(): void {
    this.#appendRecord({ type: "run_start", id: randomUUID() });
  }

  appendRunEnd(isAborted: boolean, classifier: ErrorClassifier): void {
    this.#nestedOutputs.clear();
    const reply = this.#step?.message;
    const { stopReason, errorMessage } = isAborted ? { stopReason: "aborted", errorMessage: undefined } : (reply ?? {});
    const transient = stopReason === "error" && !!reply && classifier.isRetryableAssistantError(reply);
    this.#appendRecord({ type: "run_end", message: { stopReason, errorMessage }, transient });
  }

  appendNestedCall({ toolCallId, toolName, args, parentToolCallId }: Events["tool_execution_start"]): void {
    const content = [{ type: "toolCall", id: toolCallId, name: toolName, arguments: args }];
    if (parentToolCallId) this.#appendRecord({ type: "nested_call", message: { content } });
  }

  appendNestedResult({ toolCallId, toolName, result, isError, parentToolCallId }: Events["tool_execution_end"]): void {
    const message = { toolCallId, toolName, content: stripContent(result?.content ?? []), isError };
    if (!parentToolCallId) return;
    this.#appendRecord({ type: "nested_result", message });
    if (!shellTools.has(toolName)) return;
    const outputs = this.#nestedOutputs.get(parentToolCallId) ?? new Map<string, string>();
    if (outputs.size < maxNestedOutputs) outputs.set(toolCallId, extractTail(result?.content ?? []));
    this.#nestedOutputs.set(parentToolCallId, outputs);
  }

  /**
   * Returns the patch that adds the end of each inner command's output to the details of a script's result. pi stores
   * them and the model does not see them. Without them, the log could not show whether a script's tests ran.
   */
  attachNestedOutputs({ toolCallId, details = {} }: Events["tool_result"]): { details: object } | undefined {
    const outputs = this.#nestedOutputs.get(toolCallId);
    this.#nestedOutputs.delete(toolCallId);
    if (!outputs || typeof details !== "object" || Array.isArray(details)) return undefined;
    return { details: { ...details, wardOutputs: Object.fromEntries(outputs) } };
  }

  #takeNewEntries(): Entry[] {
    const entries = this.#sessionManager.getEntries().slice(this.#entryCount);
    this.#entryCount += entries.length;
    return entries;
  }

  #appendEntry(entry: Entry, flags: { inherited?: true; live?: true }): void {
    const { type, id, timestamp, message, customType } = entry;
    const adviceId = type === "custom_message" && customType === adviceType ? entry.details?.id : undefined;
    if (adviceId) this.deliveredIds.add(adviceId);
    else if (type !== "message" || !forwardedRoles.has(message?.role ?? "")) return;
    if (message && message.role !== "toolResult") this.#step = entry;
    const payload = message ? { message: stripMessage(message) } : { customType, details: { id: adviceId } };
    const value = { type, id, timestamp, ...payload, ...flags, step: this.#step?.id };
    this.#forwarder.append({ id, isLogged: true, value });
  }

  #appendRecord(record: object): void {
    const value = { ...record, timestamp: new Date().toISOString(), step: this.#step?.id };
    this.#forwarder.append({ id: randomUUID(), isLogged: false, value });
  }
}

function stripMessage(message: Message): Message {
  const { role, content, toolCallId, toolName, isError, nestedCalls, stopReason, errorMessage } = message;
  const details = { wardOutputs: message.details?.wardOutputs };
  return {
    role,
    content: stripContent(content),
    toolCallId,
    toolName,
    isError,
    nestedCalls,
    details,
    stopReason,
    errorMessage,
  };
}

/** Starts at a word, because the host could not detect and mask part of a secret. */
function extractTail(content: Block[]): string {
  const text = content.map((block) => (block.type === "text" ? block.text : "")).join("\n");
  return text.length <= maxTailChars ? text : text.slice(-maxTailChars).replace(/^\S*/, "");
}

/** Omits images, which Ward does not read. */
function stripContent(content: string | Block[]): string | Block[] {
  return Array.isArray(content) ? content.filter((block) => block.type !== "image") : content;
}
