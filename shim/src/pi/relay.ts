// Makes an advisor's model call through pi, with pi's credentials. It is logged in no session.

import type { ChatMessage, ModelOutcome } from "../core/protocol.ts";
import type { ModelCaller } from "../core/relay.ts";
import type { AssistantMessage, Block, ErrorClassifier, Message, Model, ModelRegistry } from "./pi.ts";

/** Returns a function that calls the model that a call names, or else `sessionModel`. */
export function createModelCaller(
  registry: ModelRegistry,
  sessionModel: Model | undefined,
  classifier: ErrorClassifier,
): ModelCaller {
  return async ({ route, model: modelId, request }, signal) => {
    const provider = route || sessionModel?.provider || "";
    const id = modelId || sessionModel?.id || "";
    const model =
      provider === sessionModel?.provider && id === sessionModel.id ? sessionModel : registry.find(provider, id);
    if (!model)
      return { failure: { code: "UNKNOWN_MODEL", message: `pi has no model "${id}" of provider "${provider}"` } };

    let response: HttpResponse | undefined;
    const effort = request.reasoningEffort;
    const context = {
      systemPrompt: request.system,
      messages: toPiMessages(request.messages, model),
      tools: request.tools,
    };
    const reply = await registry
      .streamSimple(model, context, {
        maxTokens: request.maxTokens,
        reasoning: effort === "off" || effort === "none" ? undefined : effort,
        // Ward retries, within its budget.
        maxRetries: 0,
        signal,
        onResponse: (received) => {
          response = received;
        },
      })
      .result();
    if (reply.stopReason !== "error" && reply.stopReason !== "aborted") return fromPiMessage(reply);
    const code = classifyFailure(reply, response?.status ?? 0, registry.hasConfiguredAuth(model), classifier);
    const retryAfterMs = Math.ceil(Number(response?.headers["retry-after"]) * 1000) || undefined;
    return { failure: { code, message: reply.errorMessage ?? reply.stopReason, retryAfterMs } };
  };
}

interface HttpResponse {
  status: number;
  headers: Record<string, string>;
}

/** Returns a code of ClassifyErrorCode in internal/model/chat. */
function classifyFailure(reply: Message, status: number, hasCredential: boolean, classifier: ErrorClassifier): string {
  if (classifier.isContextOverflow(reply)) return "CONTEXT_WINDOW_EXCEEDED";
  // pi does not retry a 429 that reports an exhausted balance or subscription.
  if (status === 429 && !classifier.isRetryableAssistantError(reply)) return "QUOTA";
  if (status >= 300) return `HTTP_${status}`;
  return hasCredential ? "TRANSPORT" : "MISSING_CREDENTIAL";
}

/** A message's `reasoning` is pi's whole reply, because providers require its signed blocks unchanged and in order. */
function fromPiMessage(reply: AssistantMessage): ModelOutcome {
  const { input, output, cacheRead, cacheWrite } = reply.usage;
  const message: ChatMessage = {
    role: "assistant",
    parts: reply.content.filter((block) => block.type === "text").map(({ text }) => ({ text })),
    calls: reply.content
      .filter((block) => block.type === "toolCall")
      .map(({ id, name, arguments: args }) => ({ id, name, arguments: JSON.stringify(args) })),
    reasoning: { pi: reply },
  };
  return {
    reply: { message, usage: { input, output, cacheRead, cacheWrite }, truncated: reply.stopReason === "length" },
  };
}

function toPiMessages(messages: ChatMessage[], model: Model): Message[] {
  const toolNames = new Map(messages.flatMap(({ calls = [] }) => calls.map(({ id, name }) => [id, name] as const)));
  return messages.map(({ role, parts = [], calls = [], reasoning, callId = "", isError = false }) => {
    const text = parts.map((part) => part.text).join("");
    const content: Block[] = text || role !== "assistant" ? [{ type: "text", text }] : [];
    const timestamp = Date.now();
    if (role === "user") return { role, content, timestamp };
    if (role === "tool")
      return { role: "toolResult", content, toolCallId: callId, toolName: toolNames.get(callId), isError, timestamp };
    const original = (reasoning as { pi?: AssistantMessage } | undefined)?.pi;
    if (original) return original;
    for (const call of calls) content.push({ type: "toolCall", ...call, arguments: parseArguments(call.arguments) });
    const usage = { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 };
    const stopReason = calls.length > 0 ? "toolUse" : "stop";
    return { role, content, api: model.api, provider: model.provider, model: model.id, usage, stopReason, timestamp };
  });
}

function parseArguments(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return {};
  }
}
