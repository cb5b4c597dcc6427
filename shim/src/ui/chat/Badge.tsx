import { Dot, Root, Tag } from "../components/basics.tsx";
import { Connected } from "../components/Connected.tsx";
import { Popover } from "../components/Popover.tsx";
import { t } from "../i18n/index.ts";
import { findSession, type LiveState, useLive } from "../live.ts";
import { AdvisorList } from "../monitor/AdvisorList.tsx";
import { getWorstTone, listAttachedAdvisors } from "../monitor/health.ts";
import { Undelivered } from "../monitor/Undelivered.tsx";
import type { AdvisorProgress } from "../types.ts";

function getBadgeText({ state, failure }: LiveState, advisors: AdvisorProgress[]): string {
  if (!state) return failure ? t("badgeDown") : "…";
  if (state.objects.Council[0]?.spec.enabled === false) return t("badgeOff");
  if (advisors.length > 0 && advisors.every(({ state }) => state === "Paused")) return t("badgePaused");
  return advisors.length > 1 ? t("badgeMany", advisors.length) : (advisors[0]?.name ?? t("badgeNobody"));
}

/** Shows a session's advisors. Its popover lists their states and the undelivered findings. */
export function Badge({ sessionId }: { sessionId: string }) {
  const live = useLive(sessionId);
  const session = findSession(live.state, sessionId);
  const advisors = listAttachedAdvisors(session);
  const undeliveredCount = session?.findings?.filter(({ state }) => state === "open").length;
  const renderLabel = () => (
    <>
      <Dot tone={getWorstTone(advisors)} />
      {t("badge", getBadgeText(live, advisors))}
      {undeliveredCount ? (
        <Tag tone="warn" title={t("waiting")}>
          {undeliveredCount}
        </Tag>
      ) : null}
    </>
  );
  const renderDetails = () => (
    <div className="w-stack w-padded w-scroll">
      <Connected>
        {session ? <AdvisorList session={session} /> : <p className="w-hint">{t("notSeenYet")}</p>}
        {session && <Undelivered session={session} />}
      </Connected>
    </div>
  );
  return (
    <Root className="w-badge">
      {() => (
        <Popover label={renderLabel()} className="w-button w-quiet">
          {renderDetails}
        </Popover>
      )}
    </Root>
  );
}
