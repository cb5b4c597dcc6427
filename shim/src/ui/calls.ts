import { useEffect, useState } from "react";
import { type AgentModel, Failure, type Transport } from "./transport.ts";

const pairingStorageKey = "ward.key";

let transport: Transport;

/** Sets the transport for all backend calls. Call it before any component mounts. */
export function setTransport(value: Transport): void {
  transport = value;
}

/** Calls a method of Ward's backend. Throws a Failure if the call fails. */
export async function callBackend<Value>(method: string, args?: unknown, signal?: AbortSignal): Promise<Value> {
  const { value, failure } = await transport.send(
    { method, args, key: localStorage.getItem(pairingStorageKey) ?? "" },
    signal,
  );
  if (failure) throw new Failure(failure.code, failure.message);
  return value as Value;
}

/** Exchanges a pairing code for the key that authorizes this browser to write. */
export async function pairBrowser(code: string): Promise<void> {
  localStorage.setItem(pairingStorageKey, await callBackend<string>("pair", code));
}

export interface CallResult<Value> {
  value?: Value;
  failure?: Failure;
}

/** Calls `method`, and again when `args` or `version` change. The previous result is kept until the next arrives. */
export function useCall<Value>(method: string, args: object, version?: unknown): CallResult<Value> {
  const [result, setResult] = useState<CallResult<Value>>({});
  const request = JSON.stringify({ args, version });
  useEffect(() => {
    const controller = new AbortController();
    callBackend<Value>(method, JSON.parse(request).args, controller.signal).then(
      (value) => controller.signal.aborted || setResult({ value }),
      (error) => controller.signal.aborted || setResult({ failure: Failure.from(error) }),
    );
    return () => controller.abort();
  }, [method, request]);
  return result;
}

/** Whether the UI is embedded in an agent that provides its own models. */
export function hasAgentModels(): boolean {
  return transport.agentModels !== undefined;
}

export function useAgentModels(): AgentModel[] {
  const [models, setModels] = useState<AgentModel[]>([]);
  // Without DSH's list, Ward's own Models are still offered.
  useEffect(() => void transport.agentModels?.().then(setModels, () => {}), []);
  return models;
}
