import { t, translateValue } from "../i18n/index.ts";
import type { Evaluation } from "../types.ts";

/** Verdicts are distinguished by icon, never by colour. */
const icons = { ok: "○", "needs-attention": "◐", "off-track": "◉" };

export function VerdictCard({ evaluation: { advisor, turn, verdict, issues, advice } }: { evaluation: Evaluation }) {
  return (
    <article className="w-verdict" aria-label={translateValue(verdict)}>
      <header className="w-line w-wrap">
        <span aria-hidden>{icons[verdict]}</span>
        <strong className="w-grow">{translateValue(verdict)}</strong>
        <small>{t("verdictOf", advisor, turn)}</small>
      </header>
      {issues && (
        <ul>
          {[...new Set(issues)].map((issue) => (
            <li key={issue}>{issue}</li>
          ))}
        </ul>
      )}
      {advice && <p className="w-text">{advice}</p>}
    </article>
  );
}
