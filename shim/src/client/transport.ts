import { apiRoute, pluginMethods, rpcRoute } from "../command.ts";
import type { AgentModel, Call, CallResponse, Transport } from "../ui/transport.ts";
import type { Context } from "./dsh.ts";

type Route = typeof apiRoute;

/** Returns a transport that finds out, on its first successful call, which route the host half has mounted. */
export function createTransport({ rpc }: Context["connection"]): Transport {
  let mountedRoute: Route | undefined;
  const sendTo = async (route: Route, call: Call, signal?: AbortSignal) => {
    const { value } = await rpc.call(route.channel, route.endpoint, call, signal);
    if (!value) throw new Error(`DSH has no route ${route.channel}/${route.endpoint}`);
    mountedRoute = route;
    return value as CallResponse;
  };
  const send = (call: Call, signal?: AbortSignal) =>
    mountedRoute
      ? sendTo(mountedRoute, call, signal)
      : sendTo(apiRoute, call, signal).catch(() => sendTo(rpcRoute, call, signal));
  return { send, agentModels: async () => (await send({ method: pluginMethods.listModels })).value as AgentModel[] };
}
