import { useState } from "react";
import { requestReview } from "../actions.ts";
import { Button, Empty, Section, Tag, type Tone } from "../components/basics.tsx";
import { formatCompactNumber, formatTimeOrDate, getBaseName, sumTokens } from "../format.ts";
import { t, translateValue } from "../i18n/index.ts";
import { useSession, useWard } from "../live.ts";
import { PendingLessons } from "../tabs/Lessons.tsx";
import type { Session } from "../types.ts";
import { ActivityLog } from "./ActivityLog.tsx";
import { AdvisorList } from "./AdvisorList.tsx";
import { listAttachedAdvisors } from "./health.ts";
import { SpendChart } from "./SpendChart.tsx";
import { Timeline } from "./Timeline.tsx";

const initialSessionCount = 4;

const verdictTones: Record<string, Tone> = {
  verified: "good",
  unverified: "warn",
  contradicted: "bad",
  inconclusive: "idle",
};

export function Monitor() {
  const { sessions, activity = [], spending = [], objects } = useWard();
  const [selectedName, setSelectedName] = useState("");
  const [showAll, setShowAll] = useState(false);
  if (selectedName) return <SessionPage name={selectedName} onBack={() => setSelectedName("")} />;
  // Sorted by creation time, so that cards do not reorder under the pointer while several agents work.
  const ordered = sessions.toSorted(
    (a, b) =>
      Number(a.phase === "Ended") - Number(b.phase === "Ended") || Date.parse(b.created) - Date.parse(a.created),
  );
  const visible = showAll ? ordered : ordered.slice(0, initialSessionCount);
  return (
    <>
      <Section title={t("sessions")}>
        {sessions.length === 0 && <Empty text={t("noSessions")} />}
        {visible.map((session) => (
          <SessionCard key={session.name} session={session} onOpen={() => setSelectedName(session.name)} />
        ))}
        {visible.length < sessions.length && (
          <Button variant="quiet" onClick={() => setShowAll(true)}>
            {t("moreSessions", sessions.length - visible.length)}
          </Button>
        )}
      </Section>
      {objects.Lesson.length > 0 && <PendingLessons />}
      <SpendChart history={spending} />
      <ActivityLog lines={activity} sessions={sessions} />
    </>
  );
}

export function SessionCard({ session, onOpen }: { session: Session; onOpen?(): void }) {
  const { name, dir, phase, verdict, fault, counts } = session;
  const details = [
    formatTimeOrDate(session.lastActivity),
    t("countFindings", counts.raised),
    t("countPoints", session.pointCount),
    t("tokens", formatCompactNumber(sumTokens(session.spend))),
  ];
  return (
    <article className="w-card w-session" aria-label={name}>
      <header className="w-line">
        <div className="w-grow">
          <div className="w-line w-wrap">
            <strong title={dir}>{getBaseName(dir)}</strong>
            <span className="w-hint">{name}</span>
            <Tag tone={phase === "Running" ? "info" : "idle"}>{translateValue(phase)}</Tag>
            {verdictTones[verdict] && <Tag tone={verdictTones[verdict]}>{translateValue(verdict)}</Tag>}
          </div>
          <p className="w-hint">{details.join(" · ")}</p>
        </div>
        {phase !== "Ended" && listAttachedAdvisors(session).length > 0 && (
          <Button variant="quiet" onClick={() => requestReview(session)}>
            {t("reviewNow")}
          </Button>
        )}
        {onOpen && <Button onClick={onOpen}>{t("timeline")}</Button>}
      </header>
      <div className="w-body">
        {fault && <p className="w-problem">{fault}</p>}
        <AdvisorList session={session} />
      </div>
    </article>
  );
}

function SessionPage({ name, onBack }: { name: string; onBack(): void }) {
  const session = useSession(name);
  return (
    <>
      <div>
        {/* biome-ignore lint/a11y/noAutofocus: the button that had the focus was just unmounted */}
        <button type="button" className="w-button w-plain" autoFocus onClick={onBack}>
          ‹ {t("allSessions")}
        </button>
      </div>
      {session ? <SessionCard session={session} /> : <Empty text={t("sessionGone")} />}
      {session?.whole && (
        <>
          <Timeline session={session} />
          <SpendChart history={session.spending ?? []} />
          <ActivityLog lines={session.activity?.toReversed() ?? []} />
        </>
      )}
    </>
  );
}
