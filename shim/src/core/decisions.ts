// The two requests that block the agent. Each has a timeout, and the agent continues if there is no response.

import type { CommandStream } from "./command-stream.ts";
import type { EventForwarder } from "./event-forwarder.ts";
import { routes, type StopDecision, type StopOptions, type ToolCall, type ToolDecision } from "./protocol.ts";
import { runWithTimeout, TimeoutError } from "./timers.ts";
import { truncateToLimit } from "./truncate.ts";

const toolTimeoutMs = 2500;
const stopIdleTimeoutMs = 3000;
/** How long the host may wait for checks. An unresponsive host is detected by `stopIdleTimeoutMs`. */
const stopMaxWaitSeconds = 3600;
const stopTotalTimeoutMs = (stopMaxWaitSeconds + 5) * 1000;

/** The timeout of the probe that checks, before a stop or an exit, whether Ward has recovered from a timeout. */
export const probeTimeoutMs = 300;

export async function requestToolDecision(
  stream: CommandStream,
  forwarder: EventForwarder,
  call: ToolCall,
  cancelSignal: AbortSignal,
): Promise<ToolDecision | undefined> {
  if (stream.timedOut) return undefined;
  return runFailOpen(stream, forwarder, () =>
    runWithTimeout(toolTimeoutMs, cancelSignal, async (signal) => {
      await stream.startup;
      await stream.connect();
      const request = { ...call, args: truncateToLimit(call.args)?.value };
      return forwarder.requestDecision<ToolDecision>(routes.tool, request, signal);
    }),
  );
}

export function requestStopDecision(
  stream: CommandStream,
  forwarder: EventForwarder,
  cancelSignal: AbortSignal,
): Promise<StopDecision | undefined> {
  return runFailOpen(stream, forwarder, () =>
    runWithTimeout(stopTotalTimeoutMs, cancelSignal, async (totalSignal) => {
      // A headless run exits after its stop, which is the last chance to reach a Ward that is starting.
      await stream.startup;
      if (stream.timedOut)
        await runWithTimeout(probeTimeoutMs, totalSignal, (signal) =>
          stream.connect().then(() => forwarder.flush(signal)),
        );
      return runWithTimeout(stopIdleTimeoutMs, totalSignal, async (signal, onProgress) => {
        await stream.connect();
        const env = Object.entries(process.env).map(([name, value]) => `${name}=${value}`);
        const stop: StopOptions = { env, maxWaitSeconds: stopMaxWaitSeconds };
        return forwarder.requestDecision<StopDecision>(routes.stop, { stop }, signal, onProgress);
      });
    }),
  );
}

async function runFailOpen<Decision>(
  stream: CommandStream,
  forwarder: EventForwarder,
  request: () => Promise<Decision>,
): Promise<Decision | undefined> {
  try {
    return await request();
  } catch (error) {
    if (error instanceof TimeoutError) {
      stream.timedOut = true;
      // The acknowledgement of this batch clears timedOut.
      forwarder.scheduleSend();
    }
    return undefined;
  }
}
