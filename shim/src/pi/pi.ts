// The parts of pi that the extension uses.

export interface ExtensionAPI {
  on<Name extends keyof Events>(name: Name, handler: (event: Events[Name], ctx: Context) => Promise<unknown>): void;
  sendMessage(message: CustomMessage, options: { deliverAs?: "steer" | "nextTurn"; triggerTurn?: boolean }): void;
  registerMessageRenderer(
    customType: string,
    render: (message: Partial<CustomMessage>, options: { expanded: boolean }) => object,
  ): void;
  registerCommand(
    name: string,
    command: {
      description: string;
      getArgumentCompletions(prefix: string): { value: string; label: string }[];
      handler(input: string, ctx: Context): Promise<void>;
    },
  ): void;
}

export interface Events {
  session_start: unknown;
  session_shutdown: { reason: "quit" | "reload" | "new" | "resume" | "fork" };
  model_select: unknown;
  before_agent_start: { messageType?: "user" | "custom" };
  message_start: unknown;
  message_end: unknown;
  tool_execution_start: { toolCallId: string; toolName: string; args: unknown; parentToolCallId?: string };
  tool_call: { toolCallId: string; toolName: string; input: unknown };
  tool_result: { toolCallId: string; details?: unknown };
  tool_execution_end: {
    toolCallId: string;
    toolName: string;
    result?: { content?: Block[] };
    isError: boolean;
    parentToolCallId?: string;
  };
  /** pi's turn is one model call with its tool calls, which Ward calls a step. */
  turn_end: Boundary & { toolResults: unknown[] };
  agent_before_settle: Boundary;
  agent_settled: { aborted: boolean };
}

export interface Boundary {
  /** What earlier extensions have proposed to append. */
  entries: object[];
  continue: boolean;
  outcome: "completed" | "aborted" | "error";
}

export interface BoundaryResult {
  entries: object[];
  continue?: true;
}

export interface ToolCallResult {
  block: true;
  reason?: string;
}

/** Its members throw once the session has been replaced. */
export interface Context {
  mode: "tui" | "rpc" | "json" | "print";
  hasUI: boolean;
  cwd: string;
  model: Model | undefined;
  signal: AbortSignal | undefined;
  sessionManager: SessionManager;
  modelRegistry: ModelRegistry;
  ui: {
    notify(text: string, level: "info" | "warning" | "error"): void;
    setStatus(key: string, text: string | undefined): void;
    confirm(title: string, text: string, options: { signal?: AbortSignal }): Promise<boolean>;
  };
  isIdle(): boolean;
  abort(): void;
}

export interface SessionManager {
  getSessionId(): string;
  getSessionFile(): string | undefined;
  getHeader(): { timestamp: string; parentSession?: string } | null;
  /** The entries of every branch, in the order of the file. */
  getEntries(): Entry[];
}

export interface Entry {
  type: string;
  id: string;
  timestamp: string;
  message?: Message;
  customType?: string;
  details?: { id?: string };
}

export interface CustomMessage {
  customType: string;
  content: string;
  display: boolean;
  details?: { id: string; summary: string };
}

export interface Message {
  role: string;
  content: string | Block[];
  timestamp?: number;
  toolCallId?: string;
  toolName?: string;
  isError?: boolean;
  nestedCalls?: unknown;
  details?: { wardOutputs?: unknown };
  stopReason?: string;
  errorMessage?: string;
}

export interface AssistantMessage extends Message {
  content: Block[];
  api: string;
  provider: string;
  model: string;
  usage: { input: number; output: number; cacheRead: number; cacheWrite: number };
}

export type Block =
  | { type: "text"; text: string }
  | { type: "thinking"; thinking: string }
  | { type: "toolCall"; id: string; name: string; arguments: unknown }
  | { type: "image" };

export interface Model {
  api: string;
  provider: string;
  id: string;
}

export interface ModelRegistry {
  find(provider: string, id: string): Model | undefined;
  hasConfiguredAuth(model: Model): boolean;
  streamSimple(
    model: Model,
    context: { systemPrompt?: string; messages: Message[]; tools?: unknown[] },
    options: {
      maxTokens: number;
      reasoning?: string;
      maxRetries: number;
      signal: AbortSignal;
      onResponse(response: { status: number; headers: Record<string, string> }): void;
    },
  ): { result(): Promise<AssistantMessage> };
}

/** pi's own knowledge of its providers' error messages. */
export interface ErrorClassifier {
  isContextOverflow(message: Message): boolean;
  isRetryableAssistantError(message: Message): boolean;
}
