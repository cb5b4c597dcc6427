import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { BrowserPart } from "../command.ts";
import { warnOnce } from "../core/notifications.ts";
import { getWardHome } from "../core/socket.ts";
import { dshVersion } from "./versions.ts";

export type Part = "sessions" | "channel" | "command" | BrowserPart;

/** What the user loses without each part. */
const consequences: Record<Part, string> = {
  sessions: "sessions are not reviewed",
  channel: "Ward's pages cannot reach Ward, and /ward cannot change anything",
  command: "there is no /ward command",
  settings: "Ward's settings page is missing",
  badge: "Ward's badge is missing",
  notices: "Ward's notices and its pairing dialog are missing",
  cards: "Ward's cards are missing from the chat",
};

/**
 * The parts of the plugin that this DSH could not mount. They are printed, and written to a file from which
 * `ward doctor` reads them, also while DSH is not running.
 */
export class ProblemReport {
  readonly #reasons = new Map<Part, string>();
  readonly #profile = /.*\/profiles\/([^/]+)\/node_modules\//.exec(import.meta.url)?.[1] ?? "default";

  /** Removes the report of the profile's previous start. */
  constructor() {
    this.#writeFile();
  }

  has(part: Part): boolean {
    return this.#reasons.has(part);
  }

  /** Records that `part` has failed for `reason`, or that it works if `reason` is undefined. */
  set(part: Part, reason: string | undefined): void {
    if (this.#reasons.get(part) === reason) return;
    if (reason === undefined) {
      this.#reasons.delete(part);
    } else {
      this.#reasons.set(part, reason);
      warnOnce(describeProblem(part, reason));
    }
    this.#writeFile();
  }

  /** Returns a line for each problem. */
  formatLines(): string[] {
    return [...this.#reasons].map(([part, reason]) => `Ward: ${describeProblem(part, reason)}`);
  }

  #writeFile(): void {
    try {
      const path = join(getWardHome(), "dsh-problems", `${decodeURIComponent(this.#profile)}.json`);
      if (this.#reasons.size === 0) {
        rmSync(path, { force: true });
        return;
      }
      const problems = [...this.#reasons].map(([part, reason]) => ({ part, reason }));
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(`${path}.${process.pid}`, JSON.stringify({ version: dshVersion, problems }));
      renameSync(`${path}.${process.pid}`, path);
    } catch {
      // The problems have been printed.
    }
  }
}

function describeProblem(part: Part, reason: string): string {
  return `in this DSH (${dshVersion ?? "unknown version"}) ${consequences[part]}: ${reason}. Run \`ward doctor\`.`;
}
