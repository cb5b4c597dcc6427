// The route through which the plugin's browser half reaches its host half. DSH's own checks guard each form of it.

import type { IncomingMessage, ServerResponse } from "node:http";
import { apiRoute, rpcRoute } from "../command.ts";
import type { Connection, Context } from "./dsh.ts";

export type ChannelHandler = (payload: unknown, signal: AbortSignal) => Promise<unknown>;

const apiPath = `${apiRoute.channel}/${apiRoute.endpoint}`;
const maxBodyBytes = 8 << 20;

/** Mounts `handle` through the first interface that this DSH has, and then calls `onResult`, with a reason if it failed. */
export function mountChannel(ctx: Context, handle: ChannelHandler, onResult: (failureReason?: string) => void): void {
  const attemptMount = (mount: () => unknown) => {
    try {
      mount();
      onResult();
    } catch (error) {
      onResult(String(error));
    }
  };
  ctx.inject(["connection"], ({ connection }) => {
    const { fetch, rpc } = connection;
    if (typeof fetch?.register === "function") {
      attemptMount(() =>
        fetch.register({
          path: apiPath,
          methods: ["POST"],
          requestBody: "buffered",
          fetch: async (request) => answerRequest(await request.text(), request.signal, handle),
        }),
      );
    } else if (typeof connection.admit === "function") {
      ctx.inject(["connection", "webServer"], (scope) => {
        const handler = (request: IncomingMessage, response: ServerResponse) =>
          serveRequest(scope.connection, request, response, handle);
        attemptMount(() => scope.effect(() => scope.webServer.register({ kind: "exact", path: apiPath, handler })));
      });
    } else {
      attemptMount(() => {
        if (!rpc?.handle) throw new Error("the connection service has none of fetch.register, admit and rpc.handle");
        rpc.handle(
          rpcRoute.channel,
          async (_, payload, signal) => ({ ok: true, value: await handle(payload, signal) }),
          {
            authority: "trusted-host",
          },
        );
      });
    }
  });
}

/** Answers in the envelope of DSH's RPC, so that the browser half can use DSH's own transport. */
async function answerRequest(body: string, signal: AbortSignal, handle: ChannelHandler): Promise<Response> {
  let envelope: { rpcId?: unknown; payload?: unknown } | null;
  try {
    envelope = JSON.parse(body);
  } catch {
    return new Response("the request body is not JSON", { status: 400 });
  }
  const value = await handle(envelope?.payload, signal);
  return Response.json({ type: "server-response", rpcId: envelope?.rpcId, result: { ok: true, value } });
}

/** Some versions of the web server authenticate no route, so this admits only DSH's owner, as an exact route does. */
async function serveRequest(
  connection: Connection,
  request: IncomingMessage,
  response: ServerResponse,
  handle: ChannelHandler,
): Promise<void> {
  const admission = connection.admit?.(request) ?? { rejection: 403 };
  const reject = (status: number) => void response.writeHead(status).end();
  if ("rejection" in admission) return reject(admission.rejection);
  if (admission.peer?.principal?.kind !== "owner") return reject(403);
  if (request.method !== "POST") return reject(405);
  if (!(Number(request.headers["content-length"]) <= maxBodyBytes)) return reject(413);
  const controller = new AbortController();
  response.on("close", () => controller.abort());
  const body = Buffer.concat(await request.toArray()).toString();
  const answer = await answerRequest(body, controller.signal, handle);
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
}
