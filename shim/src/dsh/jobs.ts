import type { Block, SessionEvent } from "./dsh.ts";

// The text that DSH writes about a background job. internal/transcript/dsh_format.go reads it from a stored log.
const startPattern = /^(?:started|\[still running after \d+ms; moved to) background job ([\w-]+)/m;
const noticePattern = /^background job ([\w-]+)/;

/** Links the records about a background job to the call that started it. */
export class JobTracker {
  readonly #startCallIdByJobId = new Map<string, string>();
  /** The jobs that the pending calls of job_output read. */
  readonly #jobIdByReadCallId = new Map<string, string>();

  /** Observes `event`, and returns the id of the call that started the job on which it reports, if it does. */
  observeEvent({ type, data }: SessionEvent, callId: string): string | undefined {
    const content = data.content ?? data.message?.content;
    if (!content) {
      if (data.name === "job_output") this.#jobIdByReadCallId.set(callId, parseJobId(data.arguments));
      return undefined;
    }
    if (type === "user/message") return this.#startCallIdByJobId.get(noticePattern.exec(joinText(content))?.[1] ?? "");
    const readJobId = this.#jobIdByReadCallId.get(callId);
    if (this.#jobIdByReadCallId.delete(callId)) return this.#startCallIdByJobId.get(readJobId ?? "");
    const startedJobId = callId && startPattern.exec(joinText(content))?.[1];
    if (startedJobId) this.#startCallIdByJobId.set(startedJobId, callId);
    return undefined;
  }
}

/** A model's own call has its arguments as a string, which may not be JSON. */
function parseJobId(args: unknown): string {
  try {
    return String((typeof args === "string" ? JSON.parse(args) : args).job_id);
  } catch {
    return "";
  }
}

function joinText(blocks: Block[]): string {
  const getText = (block: Block) =>
    block.type === "tool-result" ? joinText(block.content) : block.type === "text" ? block.text : "";
  return blocks.map(getText).join("\n");
}
