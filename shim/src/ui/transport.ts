/** How calls reach Ward: through DSH's plugin channel, or through `ward ui`. */
export interface Transport {
  send(call: Call, signal?: AbortSignal): Promise<CallResponse>;
  /** The agent's own models, if the page is shown in an agent. */
  agentModels?(): Promise<AgentModel[]>;
}

export interface Call {
  method: string;
  args?: unknown;
  key?: string;
}

export interface CallResponse {
  value?: unknown;
  failure?: { code: FailureCode; message: string };
}

export interface AgentModel {
  route: string;
  routeName: string;
  id: string;
  name: string;
  efforts: string[];
}

/** "unreachable" means that the web server did not respond. All other codes come from Ward. */
export type FailureCode =
  "unreachable" | "down" | "token" | "unpaired" | "wrongCode" | "conflict" | "forbidden" | "failed";

export class Failure extends Error {
  readonly code: FailureCode;

  constructor(code: FailureCode, message: string) {
    super(message);
    this.code = code;
  }

  static from(error: unknown): Failure {
    return error instanceof Failure ? error : new Failure("unreachable", String(error));
  }
}
