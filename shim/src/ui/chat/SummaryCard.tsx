import { localizeMessage, t, translateValue } from "../i18n/index.ts";
import type { CheckResult, TurnSummary } from "../types.ts";

/** Outcomes are distinguished by icon, never by colour. */
const icons = { passed: "○", running: "◌", unknown: "◐", failed: "◉" };
const labels = {
  passed: "checkPassed",
  running: "checkRunning",
  unknown: "checkUnknown",
  failed: "checkFailed",
} as const;

/** What a turn changed, and the results of the declared checks. */
export function SummaryCard({ summary }: { summary: TurnSummary }) {
  const { changedCount, verdict, protectedPaths, checks, notices } = summary;
  const title = changedCount ? t("filesChanged", changedCount) : "Ward";
  return (
    <article className="w-verdict" aria-label={title}>
      <header className="w-line w-wrap">
        <strong className="w-grow">{title}</strong>
        {verdict && verdict !== "none" && <small>{translateValue(verdict)}</small>}
      </header>
      {protectedPaths && <p className="w-text">{t("protectedPaths", protectedPaths.join(", "))}</p>}
      {checks?.map((check) => (
        <CheckView key={check.name} check={check} />
      ))}
      {notices?.map(({ text, codes }) => (
        <p key={text} className="w-text">
          {localizeMessage(text, codes)}
        </p>
      ))}
    </article>
  );
}

function CheckView({ check }: { check: CheckResult }) {
  const { name, outcome, reason, durationMillis } = check;
  const lists = (["newFailures", "oldFailures", "weakenedTests", "vacuousTests"] as const).filter((key) => check[key]);
  return (
    <div>
      <p className="w-text">
        <span aria-hidden>{icons[outcome]}</span> {name}: {t(labels[outcome])}
        {durationMillis ? ` (${(durationMillis / 1000).toFixed(1)} s)` : ""}
        {reason && ` · ${localizeMessage(check.reasonText ?? "", reason)}`}
      </p>
      {lists.length > 0 && (
        <ul>
          {lists.map((key) => (
            <li key={key}>{t(key, check[key]?.join(", ") ?? "")}</li>
          ))}
        </ul>
      )}
    </div>
  );
}
