import { useEffect, useState } from "react";
import { callBackend } from "../calls.ts";
import { Failure } from "../transport.ts";
import type { Session, Step } from "../types.ts";
import { noticeStore } from "../writes.ts";

const pageSize = 200;

/** Loads a session's latest steps. New steps are appended automatically, and showEarlier loads the previous page. */
export function useSteps({ name, events }: Session) {
  const [loaded, setLoaded] = useState({ after: Math.max(0, events - pageSize), steps: [] as Step[] });
  const lastSeq = loaded.steps.at(-1)?.seq ?? loaded.after;
  const hasNewEvents = lastSeq < events;
  useEffect(() => {
    if (!hasNewEvents) return;
    const controller = new AbortController();
    callBackend<Step[]>("steps", { session: name, after: lastSeq }, controller.signal).then(
      (newSteps) =>
        controller.signal.aborted || setLoaded(({ after, steps }) => ({ after, steps: [...steps, ...newSteps] })),
      (error) => controller.signal.aborted || noticeStore.set(Failure.from(error)),
    );
    return () => controller.abort();
  }, [name, lastSeq, hasNewEvents]);
  return { ...loaded, showEarlier: () => setLoaded({ after: Math.max(0, loaded.after - pageSize), steps: [] }) };
}
