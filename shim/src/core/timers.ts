import { setTimeout as sleep } from "node:timers/promises";

/** The delay before a background operation is retried. */
export const retryIntervalMs = 1000;

/** Sleeps without keeping the process alive. */
export function sleepUnref(ms: number): Promise<void> {
  return sleep(ms, undefined, { ref: false });
}

/** Thrown by runWithTimeout when its timeout expires. */
export class TimeoutError extends Error {}

/**
 * Runs `task`, and rejects when `cancelSignal` aborts or `ms` pass without a call of `resetTimeout`. Only its timer
 * keeps the process alive in the meantime.
 */
export async function runWithTimeout<T>(
  ms: number,
  cancelSignal: AbortSignal,
  task: (signal: AbortSignal, resetTimeout: () => void) => Promise<T>,
): Promise<T> {
  cancelSignal.throwIfAborted();
  const controller = new AbortController();
  const { promise: interrupted, reject } = Promise.withResolvers<never>();
  // If the agent blocked the event loop, the response may already be buffered: process pending I/O before timing out.
  let expiry: NodeJS.Immediate | undefined;
  const timer = setTimeout(() => {
    expiry = setImmediate(() => reject(new TimeoutError()));
  }, ms);
  const resetTimeout = () => {
    clearImmediate(expiry);
    timer.refresh();
  };
  cancelSignal.addEventListener("abort", () => reject(cancelSignal.reason), { signal: controller.signal });
  try {
    return await Promise.race([task(controller.signal, resetTimeout), interrupted]);
  } finally {
    clearTimeout(timer);
    controller.abort();
  }
}
