import { runCatchingErrors, setPrinter } from "../core/notifications.ts";
import { Shim } from "../core/shim.ts";
import { registerCommand, showStatus } from "./command.ts";
import type { ErrorClassifier, Events, ExtensionAPI } from "./pi.ts";
import { PiSession } from "./session.ts";

/**
 * pi loads the extension again for each session. The shim outlives that, so that after /new or /fork it still sends
 * the previous session's records and relays its last review.
 */
const processState = globalThis as { wardShim?: Shim };

/** No handler throws, because pi blocks a tool call whose handler does. */
export function registerExtension(pi: ExtensionAPI, classifier: ErrorClassifier): void {
  let session: PiSession | undefined;
  const listen = <Name extends keyof Events>(
    name: Name,
    handle: (session: PiSession, event: Events[Name]) => unknown,
  ) =>
    pi.on(name, (event) =>
      runCatchingErrors(async () => {
        session?.forwardNewEntries();
        return session && (await handle(session, event));
      }),
    );

  pi.on("session_start", (_, ctx) =>
    runCatchingErrors(() => {
      // Text on stderr would corrupt the terminal UI.
      if (ctx.hasUI) setPrinter((text) => ctx.ui.notify(text, "warning"));
      processState.wardShim ??= new Shim();
      session = new PiSession(pi, ctx, processState.wardShim, classifier);
      if (ctx.hasUI) showStatus(ctx, session.connection);
    }),
  );
  pi.on("session_shutdown", ({ reason }) =>
    runCatchingErrors(async () => {
      const shim = processState.wardShim;
      session?.end();
      session = undefined;
      // After a reload, the extension may be a newer one.
      if ((reason === "quit" || reason === "reload") && shim && !shim.hasLiveSessions) {
        processState.wardShim = undefined;
        await shim.shutDown();
      }
      setPrinter(undefined);
    }),
  );
  listen("model_select", (session) => session.updateStatus());
  listen("before_agent_start", (session, event) => session.handleRunStart(event));
  listen("message_start", () => {});
  // pi appends a message to its log after the handlers have returned.
  listen("message_end", () => void setImmediate(() => void runCatchingErrors(() => session?.forwardNewEntries())));
  listen("tool_execution_start", (session, event) => session.log.appendNestedCall(event));
  listen("tool_call", (session, event) => session.decideToolCall(event));
  listen("tool_result", (session, event) => session.log.attachNestedOutputs(event));
  listen("tool_execution_end", (session, event) => session.log.appendNestedResult(event));
  listen("turn_end", (session, event) => session.handleStepEnd(event));
  listen("agent_before_settle", (session, event) => session.handleStop(event));
  listen("agent_settled", (session, event) => session.handleRunEnd(event));
  void runCatchingErrors(() => registerCommand(pi, () => session?.connection));
}
