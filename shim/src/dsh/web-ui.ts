// The channel and the slash command for the plugin's browser half. Calls are forwarded unchanged, and Ward authorizes
// them.

import { acknowledgements, browserParts, commandName, pluginMethods, subcommands } from "../command.ts";
import { sendJSON } from "../core/socket.ts";
import type { AgentModel, Call, CallResponse } from "../ui/transport.ts";
import { mountChannel } from "./channel.ts";
import type { CommandResult, Context, ModelList } from "./dsh.ts";
import type { Part, ProblemReport } from "./problems.ts";

const route = "/v1/ui/guest";
/** Longer than the backend's watch timeout. */
const callTimeoutMs = 35_000;
const statusTimeoutMs = 5000;
/** How long after DSH's web server the other services may start. */
const mountTimeoutMs = 20_000;
const usageHint = ["status", ...subcommands].join(" | ");

/** Does nothing in a profile without a web UI. */
export function registerWebUI(ctx: Context, problems: ProblemReport): void {
  const pendingParts = new Set<Part>(["channel", "command"]);
  const recordResult = (part: Part, failureReason?: string) => {
    pendingParts.delete(part);
    problems.set(part, failureReason);
  };
  ctx.inject(["webServer"], (scope) => {
    const timer = setTimeout(() => {
      for (const part of pendingParts) problems.set(part, "DSH has not provided the service that it needs");
    }, mountTimeoutMs).unref();
    scope.effect(() => () => clearTimeout(timer));
  });

  let hasBrowser = false;
  const handleCall = async (payload: unknown, signal: AbortSignal): Promise<CallResponse> => {
    hasBrowser = true;
    const { method, args } = (payload ?? {}) as Call;
    if (method === pluginMethods.listModels) return { value: await listModels(ctx.get("llm")) };
    if (method !== pluginMethods.reportMissingParts)
      return forwardCall(payload, AbortSignal.any([signal, AbortSignal.timeout(callTimeoutMs)]));
    for (const part of browserParts) {
      const isMissing = Array.isArray(args) && args.includes(part);
      problems.set(part, isMissing ? "DSH's page lacks the extension point" : undefined);
    }
    return {};
  };
  mountChannel(ctx, handleCall, (failureReason) => recordResult("channel", failureReason));

  ctx.inject(["connection", "commands"], ({ commands }) => {
    try {
      commands.register({
        name: commandName,
        description: "See or steer this session's advisors",
        input: { hint: usageHint },
        handler: ({ agent, rawInput }) => runCommand(rawInput.trim(), agent.session.header.id, problems, hasBrowser),
      });
      recordResult("command");
    } catch (error) {
      recordResult("command", String(error));
    }
  });
}

async function forwardCall(call: unknown, signal: AbortSignal): Promise<CallResponse> {
  try {
    return await sendJSON<CallResponse>(route, call, { signal });
  } catch {
    return { failure: { code: "down", message: "Ward is not running. Start it with `ward up -d`." } };
  }
}

async function runCommand(
  input: string,
  session: string,
  problems: ProblemReport,
  hasBrowser: boolean,
): Promise<CommandResult> {
  const buildResult = (kind: CommandResult["kind"], text: string) => ({
    kind,
    text: [`Ward: ${text}`, ...problems.formatLines()].join("\n"),
  });
  const subcommand = subcommands.find((name) => name === input);
  if (!subcommand && input !== "" && input !== "status")
    return buildResult("error", `usage: /${commandName} ${usageHint}`);
  const call = { method: "status", args: session };
  const { value, failure } = await forwardCall(call, AbortSignal.timeout(statusTimeoutMs));
  if (failure) return buildResult("error", `${subcommand ? "nothing was changed. " : ""}${failure.message}`);
  if (!subcommand) return buildResult("success", String(value));
  // Without its notices, the browser could neither pair nor report the result.
  if (!hasBrowser || problems.has("notices") || problems.has("sessions")) {
    const alternative = "Use `ward ui`, or `ward pause`, `ward resume` and `ward review-now`.";
    return buildResult("error", `nothing was changed, because Ward's page is not working in DSH. ${alternative}`);
  }
  return { kind: "success", text: acknowledgements[subcommand] };
}

/** Skips a provider that cannot list its models, for example because it has no API key. */
async function listModels(llm: ModelList | undefined): Promise<AgentModel[]> {
  if (!llm) return [];
  const lists = await Promise.allSettled(
    llm.listProviders().map(async ({ id: route, name: routeName }) => {
      const models = (await llm.listModels(route)).map(async ({ id, name }) => {
        const { reasoning } = await llm.resolveModelInfo(route, id);
        return { route, routeName, id, name, efforts: reasoning?.efforts.map((effort) => effort.id) ?? [] };
      });
      return Promise.all(models);
    }),
  );
  return lists.flatMap((list) => (list.status === "fulfilled" ? list.value : []));
}
