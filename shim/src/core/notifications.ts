// Notifications for the user. By default they go to stderr, because a headless run's stdout is the agent's output.

import type { RenderedMessage } from "../message.ts";
import type { StopDecision } from "./protocol.ts";

/** The code of the notice that both a Session's status and a stop report. */
export const cannotReviewCode = "notice.cannotReview";

const warnedKeys = new Set<string>();

let printer: ((text: string) => void) | undefined;

/** Redirects notifications to `print`, or back to stderr if it is undefined. */
export function setPrinter(print: typeof printer): void {
  printer = print;
}

export function stripControlCharacters(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]/gu, "");
}

/** Prints `text`, which may come from a model, without terminal control characters. It never throws. */
export function printText(text: string): void {
  const printable = stripControlCharacters(text);
  try {
    (printer ?? console.error)(printable);
  } catch {
    console.error(printable);
  }
}

/** Prints a warning once for each `key`. */
export function warnOnce(text: string, key = text): void {
  if (warnedKeys.has(key)) return;
  warnedKeys.add(key);
  printText(`Ward: ${text}`);
}

/** Prints one of Ward's notices. That an advisor cannot review is printed once for each advisor and state. */
export function printNotice({ text, codes: [first] = [] }: RenderedMessage): void {
  if (first?.code === cannotReviewCode) warnOnce(text, `${first.code} ${first.args?.advisor} ${first.args?.state}`);
  else printText(`Ward: ${text}`);
}

/** Prints the notices of a stop, or a warning if `decision` is undefined because Ward did not respond. */
export function printStopNotices(decision: StopDecision | undefined): void {
  if (!decision) warnOnce("no answer, so this work may not have been reviewed. `ward restart` starts Ward.");
  for (const notice of decision?.notices ?? []) printNotice(notice);
}

/** Runs `task` and prints any error instead of throwing, which would fail the agent's tool call or turn. */
export async function runCatchingErrors<T>(task: () => T | Promise<T>): Promise<T | undefined> {
  try {
    return await task();
  } catch (error) {
    warnOnce(`the plugin failed, and the agent goes on: ${error}`);
    return undefined;
  }
}
