import { setActiveInWorkspace, setEnabledInWorkspace } from "./actions.ts";
import { Button, Empty, Root, Section } from "./components/basics.tsx";
import { Connected } from "./components/Connected.tsx";
import { OwnerTag } from "./components/objects.tsx";
import { localizeMessage, t } from "./i18n/index.ts";
import { findSession, liveStore, useSession, useWard } from "./live.ts";
import { ActivityLog } from "./monitor/ActivityLog.tsx";
import { getWorstTone, listAttachedAdvisors } from "./monitor/health.ts";
import { SessionCard } from "./monitor/Monitor.tsx";
import { Undelivered } from "./monitor/Undelivered.tsx";
import { PresetPicker } from "./tabs/Advisors.tsx";
import type { Workspace } from "./types.ts";
import { createObject } from "./writes.ts";

/** Returns the number of attached advisors, or "!" if one is unhealthy. */
export function getSidebarBadge(sessionId: string): string | number | undefined {
  const advisors = listAttachedAdvisors(findSession(liveStore.get().state, sessionId));
  return ["bad", "warn"].includes(getWorstTone(advisors)) ? "!" : advisors.length || undefined;
}

/** One session and its workspace, in a narrow pane. */
export function Sidebar({ sessionId }: { sessionId: string }) {
  return (
    <Root className="w-stack w-sidebar">
      {() => (
        <Connected>
          <CurrentSession sessionId={sessionId} />
        </Connected>
      )}
    </Root>
  );
}

function CurrentSession({ sessionId }: { sessionId: string }) {
  const { sessions, objects } = useWard();
  const session = useSession(sessionId);
  const workspace = objects.Workspace.find(({ name }) => name === session?.spec.workspace);
  const others = sessions.filter((candidate) => candidate !== session && candidate.phase !== "Ended");
  return (
    <>
      {session ? <SessionCard session={session} /> : <Empty text={t("notSeenYet")} />}
      {session && <Undelivered session={session} />}
      {workspace && <Placements workspace={workspace} />}
      {session && <ActivityLog lines={session.activity?.toReversed() ?? []} />}
      {others.length > 0 && (
        <details className="w-more">
          <summary>{t("otherSessions")}</summary>
          <div className="w-cards">
            {others.map((other) => (
              <SessionCard key={other.name} session={other} />
            ))}
          </div>
        </details>
      )}
    </>
  );
}

function Placements({ workspace }: { workspace: Workspace }) {
  const advisors = useWard().objects.Advisor;
  const addToWorkspace = async (preset: string) => {
    const name = await createObject("Advisor", preset, { preset, activation: "manual" });
    if (name) await setEnabledInWorkspace(workspace, name, true);
  };
  const renderRows = (active: boolean) =>
    advisors.flatMap((advisor) => {
      const placement = workspace.status.advisors?.find(({ name }) => name === advisor.name);
      if (placement?.active !== active) return [];
      const reason = workspace.placementTexts?.[advisor.name];
      return (
        <div key={advisor.name} className="w-line">
          <span className="w-grow">
            {advisor.name} <span className="w-hint">{reason && localizeMessage(reason.text, reason.codes)}</span>{" "}
            <OwnerTag object={advisor} />
          </span>
          <Button onClick={() => setActiveInWorkspace(workspace, advisor, !active)}>
            {t(active ? "disableHere" : "enableHere")}
          </Button>
        </div>
      );
    });
  const inactive = renderRows(false);
  return (
    <>
      <Section title={t("activeHere")}>
        {renderRows(true)}
        <PresetPicker label={t("addAdvisor")} onPick={addToWorkspace} />
      </Section>
      {inactive.length > 0 && <Section title={t("inactiveHere")}>{inactive}</Section>}
    </>
  );
}
