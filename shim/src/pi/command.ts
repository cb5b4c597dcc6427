// The /ward command and the status in pi's footer. pi runs a command only for the user, never for the model.

import { runCatchingErrors, stripControlCharacters } from "../core/notifications.ts";
import { routes, type SessionInfo, type SlashResponse } from "../core/protocol.ts";
import type { SessionConnection } from "../core/shim.ts";
import { HttpStatusError, sendJSON } from "../core/socket.ts";
import { runWithTimeout } from "../core/timers.ts";
import type { Context, ExtensionAPI } from "./pi.ts";

const subcommands = ["status", "findings", "decline", "undo", "off", "on"];
/** Ward sends a heartbeat each second while it works. */
const idleTimeoutMs = 5000;

export function registerCommand(pi: ExtensionAPI, getConnection: () => SessionConnection | undefined): void {
  pi.registerCommand("ward", {
    description: `Ward: ${subcommands.join(", ")}`,
    getArgumentCompletions: (prefix) =>
      subcommands.filter((name) => name.startsWith(prefix)).map((name) => ({ value: name, label: name })),
    handler: (input, ctx) =>
      runCatchingErrors(async () => {
        const { text, failed, agentNotice } = await runCommand(getConnection(), input.trim());
        if (agentNotice) pi.sendMessage({ customType: "ward-notice", content: agentNotice, display: false }, {});
        if (ctx.hasUI) ctx.ui.notify(stripControlCharacters(text), failed ? "error" : "info");
        else console.error(stripControlCharacters(text));
      }),
  });
}

async function runCommand(connection: SessionConnection | undefined, input: string): Promise<SlashResponse> {
  try {
    if (!connection) throw new Error("the extension has not started");
    return await runWithTimeout(idleTimeoutMs, new AbortController().signal, async (signal, onProgress) => {
      await connection.forwarder.flush(signal);
      return sendCommand(connection.info, input, signal, onProgress);
    });
  } catch (error) {
    const reason = error instanceof HttpStatusError ? error.message : "no response. `ward restart` starts Ward.";
    return { text: `Ward: the command failed: ${reason}`, failed: true };
  }
}

function sendCommand(session: SessionInfo, input: string, signal: AbortSignal, onProgress?: () => void) {
  return sendJSON<SlashResponse>(routes.slash, { session, input }, { signal, onProgress });
}

/** Shows Ward's one-line status in the footer, and refreshes it whenever the Session changes. */
export function showStatus(ctx: Context, { info, status }: SessionConnection): void {
  let latestRequest = 0;
  const refresh = async () => {
    const request = ++latestRequest;
    const { text } = await sendCommand(info, "line", AbortSignal.timeout(idleTimeoutMs)).catch(() => ({
      text: "Ward: not running",
    }));
    if (request === latestRequest && status.onChange) ctx.ui.setStatus("ward", stripControlCharacters(text));
  };
  status.onChange = () => void runCatchingErrors(refresh);
  status.onChange();
}
