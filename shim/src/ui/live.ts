// One long poll keeps all of a page's components up to date. It runs only while one is mounted and the tab is visible:
// a browser allows six connections to a server, and DSH needs its own.

import { useEffect } from "react";
import { callBackend } from "./calls.ts";
import { Store, useStore } from "./store.ts";
import { Failure } from "./transport.ts";
import type { Catalog, Session, State } from "./types.ts";

const reconnectDelayMs = 1000;

/** Contains the state and the catalog, or the failure. Empty until the first response. */
export interface LiveState {
  state?: State;
  catalog?: Catalog;
  failure?: Failure;
}

export const liveStore = new Store<LiveState>({});

/** The number of subscribers to each session's details. The key "" counts those that need no session. */
const subscriberCounts = new Map<string, number>();
let pollController = new AbortController();

/** Aborts the current poll and requests the full state. */
export function restartPolling(): void {
  pollController.abort();
  pollController = new AbortController();
  const { signal } = pollController;
  // Components mount in batches, and one request serves them all.
  queueMicrotask(() => void runPollLoop(signal));
}

async function runPollLoop(signal: AbortSignal): Promise<void> {
  let revision = "";
  while (!signal.aborted && subscriberCounts.size > 0 && !document.hidden) {
    try {
      const follow = [...subscriberCounts.keys()].filter(Boolean);
      const state = await callBackend<State | null>("watch", { revision, follow }, signal);
      const catalog = liveStore.get().catalog ?? (await callBackend<Catalog>("catalog", {}, signal));
      if (!state || signal.aborted) continue;
      revision = state.revision;
      liveStore.set({ state, catalog });
    } catch (error) {
      if (signal.aborted) return;
      revision = "";
      liveStore.set({ failure: Failure.from(error) });
      await new Promise((resolve) => setTimeout(resolve, reconnectDelayMs));
    }
  }
}

function subscribeToSession(session: string): () => void {
  const adjustCount = (delta: number) => {
    const previousSize = subscriberCounts.size;
    const count = (subscriberCounts.get(session) ?? 0) + delta;
    if (count > 0) subscriberCounts.set(session, count);
    else subscriberCounts.delete(session);
    if (subscriberCounts.size !== previousSize) restartPolling();
  };
  document.addEventListener("visibilitychange", restartPolling);
  adjustCount(1);
  return () => adjustCount(-1);
}

export function useLive(session = ""): LiveState {
  useEffect(() => subscribeToSession(session), [session]);
  return useStore(liveStore);
}

/** The state, for a component below a Connected. */
export function useWard(): State & Catalog {
  const { state, catalog } = useStore(liveStore);
  if (!state || !catalog) throw new Error("useWard was called before the state was loaded");
  return { ...state, ...catalog };
}

/** Finds a session by its name, or by DSH's id for it. */
export function findSession(state: State | undefined, id: string): Session | undefined {
  return state?.sessions.find(({ name, spec }) => name === id || spec.id === id);
}

/** Subscribes to the details of the session with `id`. */
export function useSession(id: string): Session | undefined {
  return findSession(useLive(id).state, id);
}
