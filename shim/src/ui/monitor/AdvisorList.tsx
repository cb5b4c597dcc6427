import { pauseAdvisor, resumeAdvisor } from "../actions.ts";
import { Button, Dot } from "../components/basics.tsx";
import { localizeMessage, t, translateValue } from "../i18n/index.ts";
import type { AdvisorProgress, Session } from "../types.ts";
import { listAttachedAdvisors, stateTones } from "./health.ts";

const overflowCodes = new Set(["review.promptTooLarge", "review.repeatedOverflow"]);

/** A session's advisors and their states. */
export function AdvisorList({ session }: { session: Session }) {
  const advisors = listAttachedAdvisors(session);
  if (advisors.length === 0) return <p className="w-hint">{t("nobodyWatches")}</p>;
  return (
    <ul className="w-watchers">
      {advisors.map((advisor) => (
        <AdvisorRow key={advisor.name} session={session} advisor={advisor} />
      ))}
    </ul>
  );
}

function AdvisorRow({ session, advisor }: { session: Session; advisor: AdvisorProgress }) {
  const { name, state, message, messageCodes, reviews = 0, backlog, unreviewed } = advisor;
  // An advisor that was healthy when its session ended keeps the state Watching, but is idle.
  const isFinished = session.phase === "Ended" && state === "Watching";
  const counts = [
    !isFinished && translateValue(state),
    t("countReviews", reviews),
    t("countFindings", session.raisedBy[name] ?? 0),
    backlog && t("countBacklog", backlog),
    unreviewed && t("countUnreviewed", unreviewed),
  ];
  return (
    <li aria-label={name}>
      <div className="w-line">
        <Dot tone={isFinished ? "idle" : stateTones[state]} />
        <span className="w-grow">
          <b>{name}</b> <span className="w-hint">{counts.filter(Boolean).join(" · ")}</span>
        </span>
        {session.phase !== "Ended" && (
          <Button
            variant={state === "Watching" ? "quiet" : "plain"}
            onClick={() => (state === "Watching" ? pauseAdvisor : resumeAdvisor)(session, name)}
          >
            {t(state === "Watching" ? "pause" : "resume")}
          </Button>
        )}
      </div>
      {message && <p className="w-cause">{localizeMessage(message, messageCodes)}</p>}
      {state === "Halted" && messageCodes?.some(({ code }) => overflowCodes.has(code)) && (
        <p className="w-cause">{t("overflowHint")}</p>
      )}
    </li>
  );
}
