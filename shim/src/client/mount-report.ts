import { type BrowserPart, browserParts, pluginMethods } from "../command.ts";
import { t } from "../ui/i18n/index.ts";
import { Failure, type Transport } from "../ui/transport.ts";
import { noticeStore } from "../ui/writes.ts";

/** How long after this plugin DSH's own plugins may load. */
const mountTimeoutMs = 10_000;

/** Tells the user and the host half which parts DSH's page has not mounted. */
export class MountReport {
  readonly #transport: Transport;
  readonly #missingParts = new Set<BrowserPart>(browserParts);
  #hasTimedOut = false;

  constructor(transport: Transport) {
    this.#transport = transport;
  }

  /** Starts the timeout, and returns the function that cancels it. */
  start(): () => void {
    const timer = setTimeout(() => {
      this.#hasTimedOut = true;
      if (this.#missingParts.size === 0) return;
      noticeStore.set(new Failure("failed", t("partsMissing")));
      this.#sendReport();
    }, mountTimeoutMs);
    return () => clearTimeout(timer);
  }

  markMounted(part: BrowserPart): void {
    if (this.#missingParts.delete(part) && (this.#hasTimedOut || this.#missingParts.size === 0)) this.#sendReport();
  }

  #sendReport(): void {
    // If the channel is not mounted, the host half has reported that, and each page shows it.
    this.#transport.send({ method: pluginMethods.reportMissingParts, args: [...this.#missingParts] }).catch(() => {});
  }
}
