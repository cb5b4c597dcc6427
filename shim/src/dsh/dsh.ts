// The parts of DSH that the shim uses, declared here so that it imports nothing from DSH.

import type { IncomingMessage, ServerResponse } from "node:http";

export interface Context {
  on<Name extends keyof Listeners>(name: Name, listener: Listeners[Name]): void;
  get<Name extends keyof Services>(name: Name): Services[Name] | undefined;
  effect(start: () => () => unknown): void;
  /** Runs `callback` once the services are available. Some profiles never provide them. */
  inject<Name extends keyof WebServices>(
    names: Name[],
    callback: (scope: Context & Pick<WebServices, Name>) => unknown,
  ): void;
}

interface WebServices {
  connection: Connection;
  webServer: WebServer;
  commands: {
    register(command: {
      name: string;
      description: string;
      input: { hint: string };
      handler(invocation: { agent: Agent; rawInput: string }): Promise<CommandResult>;
    }): void;
  };
}

/** Each version of DSH has only some of these members. */
export interface Connection {
  rpc?: {
    handle?(
      channel: string,
      handler: (endpoint: string, payload: unknown, signal: AbortSignal) => Promise<{ ok: true; value: unknown }>,
      options: { authority: "trusted-host" },
    ): void;
  };
  fetch?: {
    register(route: {
      path: string;
      methods: string[];
      requestBody: "buffered";
      fetch(request: Request): Promise<Response>;
    }): void;
  };
  /** Applies DSH's own checks of a request's host, origin and credential. */
  admit?(request: IncomingMessage): { rejection: number } | { peer: { principal?: { kind: string } } };
}

export interface WebServer {
  register(route: {
    kind: "exact";
    path: string;
    handler(request: IncomingMessage, response: ServerResponse): Promise<void>;
  }): () => void;
}

export interface CommandResult {
  kind: "success" | "error";
  text: string;
}

interface Listeners {
  "session/created"(session: Session): void;
  "session/event"(session: Session, event: SessionEvent): void;
  "session/disposed"(session: Session): void;
  "agent/status"(payload: { agent: Agent }): void;
  "agent/turn-stopping"(payload: { agent: Agent; signal: AbortSignal }): Promise<void>;
  "tools/pre-execute"(call: ToolCall, next: () => Promise<ToolPermission>): Promise<ToolPermission>;
  "tools/result"(call: ToolCall, result: { value?: { exitCode?: unknown } | null }): void;
}

interface Services {
  agents: { get(id: string): Agent | undefined };
  llm: Llm & ModelList;
  sessions: { flush(session: Session): Promise<unknown> };
  sessionPersistence: {
    locate?(header: Session["header"]): { path?: string } | undefined;
    open?(
      id: string,
      access: "read",
    ): Promise<{ read(): Promise<{ events: readonly SessionEvent[] }>; close(): Promise<void> }>;
  };
  /** Only the headless profile has it. */
  headlessStartup: unknown;
}

export interface Session {
  header: { version: number; id: string; cwd?: string; parentSession?: string; seedLength?: number; origin?: string };
  requestContext(): Route | undefined;
  /** The length of the log. */
  seq: number;
  // Only some versions have these.
  events?: readonly SessionEvent[];
  snapshotEvents?(): readonly SessionEvent[];
  inheritedEventCount?: number;
}

export interface SessionEvent {
  type: string;
  /** The event's index in the log. */
  seq: number;
  time: number;
  surfaceOp?: unknown;
  data: {
    id?: string;
    message?: Message;
    content?: Block[];
    callId?: string;
    subCallId?: string;
    name?: string;
    arguments?: unknown;
    cwd?: string;
    inserted?: Message[];
    removedCount?: number;
    outcome?: string;
  };
}

export interface Agent {
  session: Session;
  status: "running" | "idle";
  options: Partial<Route>;
  inbox: { nextTurn: readonly Message[]; nextStep: readonly Message[]; remove(id: string): boolean };
  inject(message: Message): void;
  steer(message: Message): void;
  followup(message: Message): void;
  cancel(reason: { kind: "hook"; reason: string }, options: { keepInbox: true }): void;
}

export interface ToolCall {
  callId: string;
  name: string;
  arguments: unknown;
  agent?: Agent;
  signal: AbortSignal;
}

export interface ToolPermission {
  kind: "allow" | "deny" | "ask";
  reason?: string;
}

export interface Route {
  provider: string;
  model: string;
}

export interface Message {
  id: string;
  role: "user" | "assistant" | "tool";
  content: Block[];
  source: { kind: string; callId?: string; [key: string]: unknown };
}

export type Block =
  | { type: "text"; text: string }
  | { type: "reasoning"; text: string }
  | { type: "tool-call"; id: string; name: string; arguments: string }
  | { type: "tool-result"; toolCallId: string; content: Block[]; isError: boolean };

export interface ModelList {
  listProviders(): { id: string; name: string }[];
  listModels(provider: string): Promise<{ id: string; name: string }[]>;
  resolveModelInfo(provider: string, model: string): Promise<{ reasoning?: { efforts: { id: string }[] } }>;
}

export interface Llm {
  stream(
    options: Route & {
      system?: string;
      messages: Message[];
      tools?: unknown[];
      maxTokens: number;
      reasoningEffort?: string;
      signal: AbortSignal;
    },
  ): AsyncIterable<Chunk>;
}

type Chunk =
  | { type: "block-end"; index: number; block: Block }
  | { type: "usage"; usage: Usage }
  | { type: "finish"; reason: { kind: string; failure?: Failure }; replayState?: unknown };

export interface Usage {
  inputTokens: number;
  outputTokens: number;
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
}

interface Failure {
  code: string;
  message: string;
  providerRetryAfterMs?: number;
}
