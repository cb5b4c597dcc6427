// The differences between DSH versions, selected by a session's log format. A message with the wrong structure can fail
// the user's turn or corrupt their log, so only formats that were checked against DSH's source are listed. Format 2
// (DSH 0.1.3 and 0.1.4) was not, nor was 0.1.2, which has format 0 and no session.events.

import { readAgentVersion } from "../core/version.ts";
import type { Message, Session } from "./dsh.ts";

export interface LogFormatAdapter {
  /** The `source` of the messages that Ward creates. */
  source: Message["source"];
  buildToolResult(toolCallId: string, text: string, isError: boolean): Pick<Message, "role" | "content">;
}

// DSH 0.1.0 to 0.1.6, which have formats 0 and 3.
const format0: LogFormatAdapter = {
  source: { kind: "plugin", plugin: "ward" },
  buildToolResult: (toolCallId, text, isError) => ({
    role: "user",
    content: [{ type: "tool-result", toolCallId, content: [{ type: "text", text }], isError }],
  }),
};

// DSH 0.1.7 to 0.2.
const format4: LogFormatAdapter = {
  source: { kind: "plugin:ward" },
  buildToolResult: (toolCallId, text, isError) => ({
    role: "tool",
    toolCallId,
    content: [{ type: "text", text }],
    isError,
  }),
};

const adapters: Record<number, LogFormatAdapter> = { 0: format0, 3: format0, 4: format4 };

export const dshVersion = readAgentVersion("@deepseek-ai/dsh");

/** Returns the adapter for the log format of `session`, or undefined if the format is unsupported. */
export function findLogFormatAdapter({ header, events }: Session): LogFormatAdapter | undefined {
  return header?.version === 0 && !events ? undefined : adapters[header?.version];
}

export function buildPluginMessage({ source }: LogFormatAdapter, id: string, text: string, summary: string): Message {
  return { id, role: "user", content: [{ type: "text", text }], source: { ...source, form: "notice", summary } };
}
