import type { CommandStream } from "./command-stream.ts";
import { warnOnce } from "./notifications.ts";
import { type Ack, type Batch, routes, type SessionInfo } from "./protocol.ts";
import { HttpStatusError, sendJSON } from "./socket.ts";
import { retryIntervalMs, sleepUnref } from "./timers.ts";
import { truncateToLimit } from "./truncate.ts";

const maxBatchChars = 1 << 20;
const batchDelayMs = 20;
const ackTimeoutMs = 30_000;

/** A record for the host, or the reason that records are missing. */
export type LogRecord = {
  /** Identifies the record, also after a restart. */
  id: string;
  /** Whether the agent's log has the record, so that `id` can be the host's cursor. */
  isLogged: boolean;
} & ({ value: object } | { gapReason: string });

/** The records from the start of the queue up to the position `end`. */
interface QueueSlice {
  batch: Batch;
  end: number;
  /** The id of the last record. */
  lastId?: string;
  /** Whether it reaches the end of the queue. */
  isLast: boolean;
}

/**
 * Sends one session's records to the host. The host stores a cursor into the agent's log with the events, so a shim
 * queues the whole log and the first response drops what the host has. Every request starts at the first record that is
 * not acknowledged and the host drops duplicates, so overlapping requests preserve the order.
 */
export class EventForwarder {
  /** Pending until the session's history has been appended. It never rejects. */
  historyLoading: Promise<void> | undefined;

  readonly #identity: SessionInfo;
  readonly #stream: CommandStream;
  readonly #onAck: (ack: Ack, ended: boolean) => void;
  readonly #queue: LogRecord[] = [];
  /** The position of the queue's first record among all that were appended. */
  #queueStart = 0;
  #hasHostCursor = false;
  /** Records before this position are sent one per request, to find the one that the host rejected. */
  #singleRecordEnd = 0;
  #ended = false;
  #stopped = false;
  #sendPending = false;
  #sendLoopRunning = false;

  constructor(identity: SessionInfo, stream: CommandStream, onAck: (ack: Ack, ended: boolean) => void) {
    this.#identity = identity;
    this.#stream = stream;
    this.#onAck = onAck;
  }

  get ended(): boolean {
    return this.#ended;
  }

  append(record: LogRecord): void {
    this.#queue.push(record);
    this.scheduleSend();
  }

  end(): void {
    this.#ended = true;
    this.scheduleSend();
  }

  /** Permanently stops the background send loop. */
  stopSending(): void {
    this.#stopped = true;
  }

  /** Sends the pending records, or an empty batch if there are none, in the background. */
  scheduleSend(): void {
    this.#sendPending = true;
    if (this.#stream.isOpen && !this.#sendLoopRunning) void this.#runSendLoop();
  }

  /** Sends all pending records, or an empty batch if there are none. */
  async flush(signal: AbortSignal): Promise<void> {
    await this.historyLoading;
    while (!(await this.#sendSlice(this.#buildSlice(), signal)));
  }

  /** Requests a decision. The request includes the pending records, so that the decision takes them into account. */
  async requestDecision<Decision>(
    route: string,
    request: object,
    signal: AbortSignal,
    onProgress?: () => void,
  ): Promise<Decision> {
    await this.historyLoading;
    let slice = this.#buildSlice();
    while (!slice.isLast) {
      await this.#sendSlice(slice, signal);
      onProgress?.();
      slice = this.#buildSlice();
    }
    // The records stay queued: near its deadline, the host may respond before they are durable.
    return sendJSON(route, { ...slice.batch, ...request }, { signal, onProgress });
  }

  async #runSendLoop(): Promise<void> {
    this.#sendLoopRunning = true;
    while (this.#sendPending && this.#stream.isOpen) {
      await sleepUnref(batchDelayMs);
      if (this.#stopped) return;
      this.#sendPending = false;
      try {
        await this.flush(AbortSignal.timeout(ackTimeoutMs));
      } catch (error) {
        if (error instanceof HttpStatusError) warnOnce(`a session is not being reviewed: ${error.message}`);
        this.#sendPending = true;
        await sleepUnref(retryIntervalMs);
      }
    }
    this.#sendLoopRunning = false;
  }

  /** Sends a slice, and returns whether the host now has every record. */
  async #sendSlice(slice: QueueSlice, signal: AbortSignal): Promise<boolean> {
    let ack: Ack;
    try {
      ack = await sendJSON(routes.events, slice.batch, { signal });
    } catch (error) {
      const recordCount = slice.batch.records?.length ?? 0;
      if (!(error instanceof HttpStatusError) || error.status >= 500 || recordCount === 0) throw error;
      if (recordCount > 1) {
        this.#singleRecordEnd = slice.end;
        return false;
      }
      // If the host rejects the session itself, it also rejects this gap event, and the record stays queued.
      const events = [buildGapEvent(slice.lastId, `Ward refused a record: ${error.message}`)];
      return this.#sendSlice({ ...slice, batch: { ...slice.batch, records: [], events } }, signal);
    }
    // Such a host has ignored the records.
    if (slice.batch.cursor && !ack.cursor)
      throw new HttpStatusError(426, "the running Ward is older than this plugin. Run `ward restart`.");
    this.#stream.timedOut = false;
    if (!this.#hasHostCursor) this.#dropRecords(this.#queue.findIndex(({ id }) => id === ack.cursor) + 1);
    this.#hasHostCursor = true;
    this.#dropRecords(slice.end - this.#queueStart);
    this.#onAck(ack, slice.batch.ended === true);
    return slice.isLast;
  }

  #dropRecords(count: number): void {
    this.#queueStart += this.#queue.splice(0, count).length;
  }

  /** The first slice is empty, and only fetches the host's cursor. */
  #buildSlice(): QueueSlice {
    const records: unknown[] = [];
    const batch: Batch = { session: this.#identity, records };
    let remainingChars = this.#queueStart < this.#singleRecordEnd ? 1 : maxBatchChars;
    let count = 0;
    for (const record of this.#hasHostCursor ? this.#queue : []) {
      if (remainingChars <= 0) break;
      const truncated = "value" in record && truncateToLimit(record.value);
      if (truncated) {
        records.push(truncated.value);
        remainingChars -= truncated.charCount;
      } else {
        // A gap event is sent in its own batch, to preserve its position among the records.
        if (records.length > 0) break;
        const reason = "gapReason" in record ? record.gapReason : "a record was too large to send";
        batch.events = [buildGapEvent(record.id, reason)];
        remainingChars = 0;
      }
      if (record.isLogged) batch.cursor = record.id;
      count++;
    }
    const isLast = count === this.#queue.length;
    batch.ended = isLast && this.#ended;
    return { batch, end: this.#queueStart + count, lastId: this.#queue[count - 1]?.id, isLast };
  }
}

function buildGapEvent(recordId: string | undefined, text: string) {
  return { type: "gap", key: `gap:${recordId}`, text } as const;
}
