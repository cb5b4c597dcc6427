import { Section } from "../components/basics.tsx";
import { formatTimeOrDate, getBaseName } from "../format.ts";
import { localizeMessage, t, translateValue } from "../i18n/index.ts";
import type { Activity, Session } from "../types.ts";

/** Lines of activity, newest first. Given several sessions, each line names its own. */
export function ActivityLog({ lines, sessions = [] }: { lines: Activity[]; sessions?: Session[] }) {
  const directoryBySession = new Map(
    sessions.length > 1 ? sessions.map(({ name, dir }) => [name, getBaseName(dir)]) : [],
  );
  return (
    <Section title={t("activity")}>
      {lines.length === 0 && <p className="w-hint">{t("noActivity")}</p>}
      <ol className="w-feed">
        {lines.map(({ session, n, time, kind, source, text, textCodes }) => (
          <li key={`${session} ${n}`} className="w-line">
            <time dateTime={time}>{formatTimeOrDate(time)}</time>
            <span className="w-hint w-kind">{translateValue(kind)}</span>
            <span className="w-grow w-clamp" title={text}>
              {source && <strong>{source}</strong>} {localizeMessage(text, textCodes)}
            </span>
            <span className="w-hint">{directoryBySession.get(session)}</span>
          </li>
        ))}
      </ol>
    </Section>
  );
}
