import { callBackend } from "./calls.ts";
import { Store } from "./store.ts";
import { Failure } from "./transport.ts";
import type { Ref, Resource } from "./types.ts";

/** The toast message. */
export const noticeStore = new Store<string | Failure | undefined>(undefined);

/** Set while the pairing dialog is open. The callback receives whether pairing succeeded. */
export const pairingStore = new Store<((paired: boolean) => void) | undefined>(undefined);

export function requestPairing(): Promise<boolean> {
  pairingStore.get()?.(false);
  return new Promise((resolve) => pairingStore.set(resolve));
}

/** Calls a write method, pairing first if required. On failure, it shows a toast and returns undefined. */
async function callWriteMethod<Value>(method: string, args: object): Promise<Value | undefined> {
  try {
    const value = await callBackend<Value>(method, args);
    if (noticeStore.get() instanceof Failure) noticeStore.set(undefined); // an earlier failure would seem to refer to this call
    return value;
  } catch (error) {
    const failure = Failure.from(error);
    if (failure.code === "unpaired" && (await requestPairing())) return callWriteMethod(method, args);
    noticeStore.set(failure);
    return undefined;
  }
}

/** A change to one field of a spec. No variant can overwrite a concurrent change. */
export type Change = { path: string } & (
  | { value: unknown; was: unknown }
  | { add?: string[]; remove?: string[] }
  | { token: true }
);

export function editObject({ kind, name }: Ref, ...changes: Change[]): Promise<true | undefined> {
  return callWriteMethod("edit", { kind, name, changes });
}

/** Returns the new object's name, which has a number added if it was taken. */
export function createObject(kind: string, name: string, spec: object): Promise<string | undefined> {
  return callWriteMethod("create", { kind, name, spec });
}

export function deleteObject({ kind, name }: Ref): Promise<true | undefined> {
  return callWriteMethod("remove", { kind, name });
}

export function renameAdvisor(from: string, to: string): Promise<true | undefined> {
  return callWriteMethod("rename", { from, to });
}

export function declineFindings(session: string, findings: string[]): Promise<true | undefined> {
  return callWriteMethod("decline", { session, findings });
}

export function getSpecValue(object: Resource, path: string): unknown {
  return path.split(".").reduce<unknown>((parent, field) => (parent as Record<string, unknown>)?.[field], object.spec);
}

/** Replaces the value that the page shows. Undefined clears the field, which then takes its default. */
export function buildValueChange(object: Resource, path: string, value: unknown): Change {
  return { path, value, was: getSpecValue(object, path) };
}

export function buildListChange(path: string, item: string, present: boolean): Change {
  return present ? { path, add: [item] } : { path, remove: [item] };
}
