import type { Tone } from "../components/basics.tsx";
import type { AdvisorProgress, AdvisorState, Session, Severity } from "../types.ts";

export const stateTones: Record<AdvisorState, Tone> = {
  Watching: "good",
  Paused: "idle",
  Detached: "idle",
  Waiting: "warn",
  Retrying: "warn",
  Degraded: "warn",
  CoolingDown: "warn",
  OverBudget: "bad",
  Halted: "bad",
  NoModel: "bad",
};

export const severityTones: Record<Severity, Tone> = { nit: "idle", concern: "warn", blocker: "bad" };

export function listAttachedAdvisors(session: Session | undefined): AdvisorProgress[] {
  return session?.advisors?.filter(({ state }) => state !== "Detached") ?? [];
}

/** Returns the most severe tone of `advisors`. */
export function getWorstTone(advisors: AdvisorProgress[]): Tone {
  const tones = advisors.map(({ state }) => stateTones[state]);
  return (["bad", "warn", "good"] as const).find((tone) => tones.includes(tone)) ?? "idle";
}
