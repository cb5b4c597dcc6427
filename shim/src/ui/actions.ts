// Write operations that several components share.

import type { Advisor, Session, Workspace } from "./types.ts";
import { buildListChange, buildValueChange, declineFindings, editObject } from "./writes.ts";

const allAdvisors = "*";

const getSessionRef = ({ name }: Session) => ({ kind: "Session", name });

export function pauseAdvisor(session: Session, advisor = allAdvisors) {
  return editObject(getSessionRef(session), buildListChange("paused", advisor, true));
}

/** Restarts a paused or halted advisor, or all of them. */
export function resumeAdvisor(session: Session, advisor = allAdvisors) {
  const paused = session.spec.paused ?? [];
  const pausable = (session.advisors ?? []).filter(({ required }) => !required);
  const others = paused.includes(allAdvisors) ? pausable.map(({ name }) => name) : [];
  const unpause =
    advisor === allAdvisors ? { remove: [allAdvisors, ...paused] } : { add: others, remove: [allAdvisors, advisor] };
  return editObject(getSessionRef(session), { path: "paused", ...unpause }, { path: "resume", token: true });
}

export function requestReview(session: Session) {
  return editObject(getSessionRef(session), { path: "reviewNow", token: true });
}

export function declineFinding(session: Session, finding: string) {
  return declineFindings(session.name, [finding]);
}

/** Edits the Workspace, so it never conflicts with a GitOps tool that owns the Advisor. */
export function setEnabledInWorkspace(workspace: Workspace, advisor: string, enabled: boolean) {
  return editObject(
    workspace,
    buildListChange("enable", advisor, enabled),
    buildListChange("disable", advisor, !enabled),
  );
}

/** Like setEnabledInWorkspace, but enabling also clears the advisor's `suspend`. */
export async function setActiveInWorkspace(workspace: Workspace, advisor: Advisor, enabled: boolean): Promise<void> {
  const updated = await setEnabledInWorkspace(workspace, advisor.name, enabled);
  if (updated && enabled && advisor.spec.suspend)
    await editObject(advisor, buildValueChange(advisor, "suspend", undefined));
}
