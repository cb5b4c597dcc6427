import { useState } from "react";
import { Section } from "../components/basics.tsx";
import { formatCompactNumber, formatDate, formatTime, sumTokens } from "../format.ts";
import { t } from "../i18n/index.ts";
import type { HourSpend, Spend } from "../types.ts";

const layers = ["outputTokens", "inputTokens", "cachedTokens"] as const;
const hourMs = 3_600_000;

/** For each range: the number of bars, the start time of the bar `offset` bars ago, and the label formatter. */
const ranges = {
  lastDay: {
    barCount: 24,
    getStart: (offset: number) => (Math.floor(Date.now() / hourMs) - offset) * hourMs,
    formatLabel: formatTime,
  },
  lastWeeks: {
    barCount: 14,
    getStart: (offset: number) => new Date().setHours(-24 * offset, 0, 0, 0),
    formatLabel: formatDate,
  },
};

function sumSpend(history: HourSpend[], from: number, to: number): Required<Spend> {
  const inRange = history.filter(({ hour }) => Date.parse(hour) >= from && Date.parse(hour) < to);
  const total = (part: keyof Spend) => inRange.reduce((subtotal, { spend }) => subtotal + (spend[part] ?? 0), 0);
  return {
    calls: total("calls"),
    cost: total("cost"),
    inputTokens: total("inputTokens"),
    cachedTokens: total("cachedTokens"),
    outputTokens: total("outputTokens"),
  };
}

function formatSpend(spend: Required<Spend>): string {
  const parts = [
    t("tokens", formatCompactNumber(sumTokens(spend))),
    t("calls", spend.calls),
    spend.cost && t("cost", formatCompactNumber(spend.cost)),
  ];
  return parts.filter(Boolean).join(" · ");
}

export function SpendChart({ history }: { history: HourSpend[] }) {
  const [range, setRange] = useState<keyof typeof ranges>("lastDay");
  if (history.length === 0) return null;
  const { barCount, getStart, formatLabel } = ranges[range];
  const columns = Array.from({ length: barCount }, (_, i) => {
    const from = getStart(barCount - 1 - i);
    return { from, name: formatLabel(new Date(from)), spend: sumSpend(history, from, getStart(barCount - 2 - i)) };
  });
  const total = sumSpend(history, getStart(barCount - 1), getStart(-1));
  const peak = Math.max(1, ...columns.map(({ spend }) => sumTokens(spend)));
  const choices = (Object.keys(ranges) as (keyof typeof ranges)[]).map((option) => (
    <button
      type="button"
      key={option}
      className="w-button w-quiet"
      aria-pressed={option === range}
      onClick={() => setRange(option)}
    >
      {t(option)}
    </button>
  ));
  return (
    <Section title={t("spend")} hint={formatSpend(total)} actions={choices}>
      <div className="w-chart" role="img" aria-label={`${t(range)}: ${formatSpend(total)}`}>
        {columns.map(({ from, name, spend }) => (
          <div key={from} title={`${name}\n${formatSpend(spend)}`}>
            {layers.map((layer) => (
              <span key={layer} className={`w-${layer}`} style={{ height: `${(100 * spend[layer]) / peak}%` }} />
            ))}
          </div>
        ))}
      </div>
      <div className="w-line w-hint w-axis">
        <span>{t("ago", t(range))}</span>
        <span className="w-line">
          {layers.map((layer) => (
            <span key={layer}>
              <span className={`w-dot w-${layer}`} /> {t(layer)} {formatCompactNumber(total[layer])}
            </span>
          ))}
        </span>
        <span>{t("now")}</span>
      </div>
    </Section>
  );
}
