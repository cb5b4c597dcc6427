// The protocol of the host's socket. internal/hostapi and internal/model/chat define and explain it.

import type { RenderedMessage } from "../message.ts";

export const routes = {
  events: "/v1/events",
  tool: "/v1/tool",
  stop: "/v1/stop",
  commands: "/v1/commands",
  slash: "/v1/slash",
  modelReply: "/v1/model-reply",
} as const;

export const apiVersion = "wardcouncil.io/v1alpha1";

export interface SessionInfo {
  agent: string;
  id: string;
  dir: string;
  log?: string;
  parent?: string;
  subagent: boolean;
  shim: string;
  wakes: boolean;
  relays: true;
}

export interface Batch {
  session: SessionInfo;
  events?: { type: "gap"; key: string; text: string }[];
  records?: unknown[];
  cursor?: string;
  ended?: boolean;
}

export interface Ack {
  name: string;
  namespace: string;
  cursor?: string;
}

export interface ToolCall {
  callId: string;
  tool: string;
  args: unknown;
  cwd?: string;
}

export interface ToolDecision {
  action?: string;
  reason?: string;
}

export interface StopOptions {
  env: string[];
  maxWaitSeconds: number;
}

export interface StopDecision {
  continue?: Advice;
  notices?: RenderedMessage[];
}

export interface SlashResponse {
  text: string;
  failed?: boolean;
  /** Text for the agent's next turn. */
  agentNotice?: string;
}

export interface Advice {
  id: string;
  text: string;
  summary: string;
}

export type Channel = "inject" | "steer" | "followup" | "cancel";

export interface Delivery extends Advice {
  whenRunning: Channel;
  whenIdle: Channel;
}

export interface Command {
  session: string;
  deliver?: Delivery;
  withdraw?: string;
  model?: ModelCall;
  abortModel?: string;
}

export interface ModelCall {
  id: string;
  route?: string;
  model?: string;
  request: {
    system?: string;
    messages: ChatMessage[];
    tools?: { name: string; description: string; parameters: unknown }[];
    maxTokens: number;
    reasoningEffort?: string;
  };
}

export interface ChatMessage {
  role: "user" | "assistant" | "tool";
  parts?: { text: string }[];
  calls?: { id: string; name: string; arguments: string }[];
  reasoning?: unknown;
  callId?: string;
  isError?: boolean;
}

export interface ModelOutcome {
  reply?: {
    message: ChatMessage;
    usage: { input: number; cacheRead?: number; cacheWrite?: number; output: number };
    truncated: boolean;
  };
  failure?: { code: string; message: string; retryAfterMs?: number };
}

export interface AgentStatus {
  state?: string;
  version?: string;
  route?: string;
  model?: string;
}

export interface SessionStatus {
  agent?: AgentStatus;
  advisors?: { name: string; state: string; message?: string }[];
}
