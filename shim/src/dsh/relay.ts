// Makes an advisor's model call through DSH, with the key that DSH holds. It is logged in no session.

import { randomUUID } from "node:crypto";
import type { ChatMessage, ModelCall, ModelOutcome } from "../core/protocol.ts";
import type { ModelCaller } from "../core/relay.ts";
import type { Block, Llm, Message, Route, Usage } from "./dsh.ts";
import { buildPluginMessage, type LogFormatAdapter } from "./versions.ts";

/** The parts of a reply that a provider requires in later requests. Stored in a message's `reasoning`. */
interface ReasoningState {
  blocks?: Block[];
  source?: Route & { replayState?: unknown };
}

/** Returns a function that calls the model that a call names, or else that of `sessionRoute`. */
export function createModelCaller(
  llm: Llm | undefined,
  sessionRoute: Partial<Route>,
  adapter: LogFormatAdapter,
): ModelCaller {
  return (call, signal) => {
    const provider = call.route || sessionRoute.provider;
    const model = call.model || sessionRoute.model;
    if (!llm || !provider || !model) throw new Error("DSH has no model for this session");
    return streamCompletion(llm, { provider, model }, adapter, call.request, signal);
  };
}

async function streamCompletion(
  llm: Llm,
  route: Route,
  adapter: LogFormatAdapter,
  request: ModelCall["request"],
  signal: AbortSignal,
): Promise<ModelOutcome> {
  const blocks: Block[] = [];
  let usage: Usage = { inputTokens: 0, outputTokens: 0 };
  const chunks = llm.stream({
    ...route,
    system: request.system,
    messages: request.messages.map((message) => toDSHMessage(message, route, adapter)),
    tools: request.tools,
    maxTokens: request.maxTokens,
    reasoningEffort: request.reasoningEffort,
    signal,
  });
  for await (const chunk of chunks) {
    if (chunk.type === "block-end") blocks.push(chunk.block);
    if (chunk.type === "usage") usage = chunk.usage;
    if (chunk.type !== "finish") continue;
    const { kind, failure } = chunk.reason;
    if (failure) {
      const retryAfterMs = Math.ceil(failure.providerRetryAfterMs ?? 0);
      return { failure: { code: failure.code, message: failure.message, retryAfterMs } };
    }
    return {
      reply: {
        message: fromDSHBlocks(blocks, { ...route, replayState: chunk.replayState }, adapter),
        usage: {
          input: usage.inputTokens,
          cacheRead: usage.cacheReadTokens,
          cacheWrite: usage.cacheWriteTokens,
          output: usage.outputTokens,
        },
        truncated: kind === "max-tokens",
      },
    };
  }
  throw new Error("the model stream ended without a finish chunk");
}

function toDSHMessage(message: ChatMessage, route: Route, adapter: LogFormatAdapter): Message {
  const id = randomUUID();
  const text = (message.parts ?? []).map((part) => part.text).join("");
  if (message.role === "user") return buildPluginMessage(adapter, id, text, "Review");
  if (message.role === "tool") {
    const { callId = "", isError = false } = message;
    return { id, ...adapter.buildToolResult(callId, text, isError), source: { kind: "tool", callId } };
  }
  const reasoning = (message.reasoning ?? {}) as ReasoningState;
  const content: Block[] = [...(reasoning.blocks ?? [])];
  if (text) content.push({ type: "text", text });
  for (const call of message.calls ?? []) content.push({ type: "tool-call", ...call });
  return { id, role: "assistant", content, source: { kind: "model", ...route, ...reasoning.source } };
}

function fromDSHBlocks(
  blocks: Block[],
  source: NonNullable<ReasoningState["source"]>,
  adapter: LogFormatAdapter,
): ChatMessage {
  const reasoning: ReasoningState = { blocks: blocks.filter((block) => block.type === "reasoning") };
  const message: ChatMessage = {
    role: "assistant",
    parts: blocks.filter((block) => block.type === "text").map(({ text }) => ({ text })),
    calls: blocks.filter((block) => block.type === "tool-call").map(({ type: _, ...call }) => call),
    reasoning: reasoning,
  };
  // The replay state contains the provider's signatures, which are valid only for the same blocks in the same order.
  const joinBlockTypes = (content: Block[]) => content.map((block) => block.type).join();
  if (joinBlockTypes(toDSHMessage(message, source, adapter).content) === joinBlockTypes(blocks))
    reasoning.source = source;
  return message;
}
