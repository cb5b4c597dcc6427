import { randomUUID } from "node:crypto";
import { requestAutostart } from "./autostart.ts";
import { type Command, routes } from "./protocol.ts";
import { openJSONStream } from "./socket.ts";
import { retryIntervalMs, runWithTimeout, sleepUnref, TimeoutError } from "./timers.ts";

/** Bounds `startup` if Ward accepts a connection and does not respond. */
const startupConnectTimeoutMs = 3000;

interface Handlers {
  onOpen(): void;
  onCommand(command: Command): void;
  onClose(): void;
}

/** The stream of commands from the host. While it is open, each side knows that the other is running. */
export class CommandStream {
  readonly id = randomUUID();
  isOpen = false;
  /**
   * True from a request timeout until the next acknowledged batch or reconnect. While true, tool requests are skipped
   * and a stop first probes for probeTimeoutMs.
   */
  timedOut = false;
  /** Pending while Ward is being started on this shim's request. It never rejects. */
  startup: Promise<void> | undefined;

  readonly #handlers: Handlers;
  readonly #closeController = new AbortController();
  #connecting: Promise<void> | undefined;

  constructor(handlers: Handlers) {
    this.#handlers = handlers;
  }

  /** Reconnects whenever the stream closes, until `close` is called. */
  async runReconnectLoop(): Promise<void> {
    while (!this.#closeController.signal.aborted) {
      await this.connect().catch(() => {});
      await sleepUnref(retryIntervalMs);
    }
  }

  /** Resolves once the stream is open, and rejects at once if Ward is not running. */
  connect(): Promise<void> {
    this.#connecting ??= openJSONStream<Command>(
      `${routes.commands}?shim=${this.id}`,
      this.#closeController.signal,
    ).then(
      (commands) => void this.#readCommands(commands),
      (error) => {
        this.#connecting = undefined;
        throw error;
      },
    );
    return this.#connecting;
  }

  /** Connects, and requests an autostart if that fails. */
  ensureStarted(): void {
    if (this.isOpen) return;
    const connect = () => runWithTimeout(startupConnectTimeoutMs, this.#closeController.signal, () => this.connect());
    this.startup ??= connect()
      .catch((error) => (error instanceof TimeoutError ? undefined : requestAutostart().then(connect)))
      .catch(() => {})
      .finally(() => {
        this.startup = undefined;
      });
  }

  close(): void {
    this.#closeController.abort();
  }

  async #readCommands(commands: AsyncIterable<Command>): Promise<void> {
    this.isOpen = true;
    this.timedOut = false;
    this.#handlers.onOpen();
    try {
      for await (const command of commands) this.#handlers.onCommand(command);
    } catch {
      // A broken stream is handled like one that ended.
    }
    this.isOpen = false;
    this.#connecting = undefined;
    this.#handlers.onClose();
  }
}
