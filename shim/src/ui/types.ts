// What Ward's backend (internal/ui) sends. Go leaves out empty values, and sends null for some empty lists.

import type { MessagePart, RenderedMessage } from "../message.ts";

export type Severity = "nit" | "concern" | "blocker";

export interface Ref {
  kind: string;
  name: string;
}

export interface Resource<Spec = object, Status = object> extends Ref {
  /** The GitOps tool that would undo a change. */
  owner?: string;
  spec: Spec;
  status: Status & {
    conditions?: { type: string; status: string; reason: string; message: string }[];
    messageCodes?: MessagePart[];
  };
}

export type Council = Resource<{ enabled?: boolean; defaultModel?: string }>;

export type Advisor = Resource<
  {
    preset?: string;
    model?: string;
    mode?: string;
    activation?: string;
    suspend?: boolean;
    skills?: string[];
    customSkills?: { name: string; description: string }[];
    workspaces?: string[];
    memoryEngines?: string[];
  },
  { model?: string }
>;

export type Model = Resource<{ provider: string; route?: string; model?: string }>;

export type Workspace = Resource<
  { path: string; enable?: string[]; disable?: string[] },
  { git?: { branch?: string }; advisors?: { name: string; active: boolean }[] }
> & { placementTexts?: Record<string, RenderedMessage> };

export type Engine = Resource<
  { mcp?: { preset?: string; command?: string }; qdrant?: object; readOnly?: boolean; suspend?: boolean },
  { state?: string }
>;

export type Lesson = Resource<{
  text: string;
  tags?: string[];
  scope: { workspace?: string; remote?: string };
  engines?: string[];
  advisor?: string;
}>;

export interface StoredLesson {
  engine: string;
  id?: string;
  text: string;
  tags?: string[];
  advisor?: string;
  time?: string;
  /** The Lessons that put it in its engine. */
  objects?: string[];
}

export interface Point {
  id: string;
  time: string;
  reasonText: RenderedMessage;
  seq?: number;
  /** Why it is not pruned. */
  keptTexts?: RenderedMessage[];
}

export interface Diff {
  changes: object[] | null;
  unlisted?: number;
  patch?: string;
}

export interface Spend {
  calls?: number;
  inputTokens?: number;
  cachedTokens?: number;
  outputTokens?: number;
  cost?: number;
}

export interface HourSpend {
  hour: string;
  spend: Spend;
}

export type AdvisorState =
  | "Watching"
  | "Paused"
  | "Retrying"
  | "Degraded"
  | "CoolingDown"
  | "OverBudget"
  | "Halted"
  | "NoModel"
  | "Waiting"
  | "Detached";

export interface AdvisorProgress {
  required?: boolean;
  name: string;
  state: AdvisorState;
  message?: string;
  messageCodes?: MessagePart[];
  reviews?: number;
  backlog?: number;
  unreviewed?: number;
}

export interface Finding {
  id: string;
  seq: number;
  /** The seq of the last event when the finding was created. */
  through?: number;
  sources: string[];
  note: string;
  severity: Severity;
  state: "open" | "delivered" | "fixed" | "closed" | "declined" | "withdrawn" | "shadow";
  evidence?: { seq?: number; path?: string; line?: number; quote?: string };
  children?: { tag: string; text: string }[];
  /** The agent's reason for declining it. */
  answer?: string;
  /** The id of the last message that carried it to the agent. */
  message?: string;
}

export interface UnreviewedRange {
  advisor?: string;
  after: number;
  through: number;
  cause: string;
  causeCodes?: MessagePart[];
}

export interface Evaluation {
  advisor: string;
  turn: number;
  seq: number;
  verdict: "ok" | "needs-attention" | "off-track";
  issues?: string[];
  advice?: string;
}

export interface CheckResult {
  name: string;
  outcome: "running" | "passed" | "failed" | "unknown";
  reason?: MessagePart[];
  reasonText?: string;
  durationMillis?: number;
  newFailures?: string[];
  oldFailures?: string[];
  weakenedTests?: string[];
  vacuousTests?: string[];
}

export interface TurnSummary {
  promptSeq: number;
  stopSeq: number;
  turn: number;
  changedCount: number;
  verdict?: string;
  protectedPaths?: string[];
  checks?: CheckResult[];
  notices?: RenderedMessage[];
}

export interface Activity {
  n: number;
  time: string;
  session: string;
  kind: string;
  source?: string;
  text: string;
  textCodes?: MessagePart[];
}

export interface Session {
  name: string;
  /** Whether the long lists are included. They are once the page subscribes to the session. */
  whole?: boolean;
  spec: { workspace: string; agent: string; id: string; paused?: string[] };
  dir: string;
  phase: "Running" | "Idle" | "Ended";
  lastActivity: string;
  events: number;
  advisors: AdvisorProgress[] | null;
  counts: { raised: number; delivered: number };
  /** How many findings each source raised. */
  raisedBy: Record<string, number>;
  pointCount: number;
  verdict: string;
  created: string;
  missedPoints?: { count: number; seq: number; cause: string; causeCodes?: MessagePart[] };
  points: Point[] | null;
  spending?: HourSpend[];
  spend: Spend;
  fault?: string;
  findings: Finding[] | null;
  unreviewed: UnreviewedRange[] | null;
  evaluations: Evaluation[] | null;
  summaries?: TurnSummary[];
  activity: Activity[] | null;
}

export interface Step {
  seq: number;
  time: string;
  type: string;
  id?: string;
  tool?: string;
  text?: string;
  failed?: boolean;
}

export interface State {
  revision: string;
  mayWrite: boolean;
  objects: {
    Council: Council[];
    Advisor: Advisor[];
    Model: Model[];
    Workspace: Workspace[];
    MemoryEngine: Engine[];
    /** Only those that are pending. */
    Lesson: Lesson[];
  };
  /** Changes whenever a Lesson does. */
  lessonsVersion: number;
  problems?: string[];
  sessions: Session[];
  activity?: Activity[];
  spending?: HourSpend[];
}

/** The part of OpenAPI that Ward's CRDs use. */
export interface Schema {
  type?: string;
  description?: string;
  default?: unknown;
  enum?: string[];
  minimum?: number;
  maximum?: number;
  maxLength?: number;
  pattern?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  "x-kubernetes-validations"?: { rule: string }[];
}

export interface Preset {
  id: string;
  role: string;
  title: string;
  description: string;
  instructions: string;
  skills: string[];
}

export interface Catalog {
  schemas: Record<string, Schema>;
  presets: Preset[];
  /** Descriptions by id. */
  skills: Record<string, string>;
}
