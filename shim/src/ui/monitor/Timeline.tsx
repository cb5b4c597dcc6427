import type { ReactNode } from "react";
import { SummaryCard } from "../chat/SummaryCard.tsx";
import { VerdictCard } from "../chat/VerdictCard.tsx";
import { Banner, Button, Section, Tag } from "../components/basics.tsx";
import { formatTime } from "../format.ts";
import { localizeMessage, t, translateValue } from "../i18n/index.ts";
import type { Session, Step } from "../types.ts";
import { FindingView } from "./FindingView.tsx";
import { PointView } from "./PointView.tsx";
import { useSteps } from "./steps.ts";

interface Entry {
  key: string;
  /** The event that it follows. */
  seq: number;
  time?: string;
  node: ReactNode;
}

/** A session's steps, interleaved with its findings, verdicts and restore points. Only the steps are paginated. */
export function Timeline({ session }: { session: Session }) {
  const { steps, after, showEarlier } = useSteps(session);
  const entries = [...buildStepEntries(steps), ...buildReviewEntries(session)].sort((a, b) => a.seq - b.seq);
  const unreviewed = (seq: number) => session.unreviewed?.some(({ after, through }) => seq > after && seq <= through);
  return (
    <Section title={t("timeline")}>
      {after > 0 && (
        <Button variant="quiet" onClick={showEarlier}>
          {t("earlier")}
        </Button>
      )}
      <ol className="w-timeline">
        {entries.map(({ key, seq, time, node }) => (
          <li key={key} className={unreviewed(seq) ? "w-unreviewed" : ""}>
            <time dateTime={time} title={t("event", seq)}>
              {time && formatTime(time)}
            </time>
            <div className="w-grow">{node}</div>
          </li>
        ))}
      </ol>
    </Section>
  );
}

function buildStepEntries(steps: Step[]): Entry[] {
  return steps.flatMap((step) => {
    const { seq, time, type, id, tool } = step;
    const isMessage = type === "user" || type === "assistant" || type === "turn_end";
    if (!isMessage && type !== "tool_call") return [];
    const result = isMessage
      ? undefined
      : steps.find((item) => item.type === "tool_result" && item.id === id && item.seq > seq);
    return {
      key: `step ${seq}`,
      seq,
      time,
      node: <StepView label={isMessage ? t(type) : (tool ?? "")} step={step} result={result} />,
    };
  });
}

function StepView({ label, step, result }: { label: string; step: Step; result?: Step }) {
  return (
    <details className={`w-step w-${step.type}`}>
      <summary className="w-line">
        <b>{label}</b>
        <span className="w-clip w-grow">{step.type === "turn_end" ? translateValue(step.text ?? "") : step.text}</span>
        {(step.failed || result?.failed) && <Tag tone="bad">{t("failedStep")}</Tag>}
      </summary>
      <pre>{[step.text, result?.text].filter(Boolean).join("\n\n")}</pre>
    </details>
  );
}

function buildReviewEntries(session: Session): Entry[] {
  const { findings, points, evaluations, summaries, unreviewed, missedPoints: missed } = session;
  return [
    ...(points ?? []).map((point, i, all) => ({
      key: `point ${point.id}`,
      // A point created before a tool call has the seq of that call.
      seq: (point.seq ?? 0) - (point.reasonText.codes?.[0]?.code === "point.beforeTool" ? 0.5 : 0),
      time: point.time,
      node: <PointView session={session} point={point} previous={all[i - 1]} />,
    })),
    ...(findings ?? []).map((finding) => ({
      key: `finding ${finding.id}`,
      // Not the seq of its evidence, which could sort a finding about a claim before that claim.
      seq: finding.through ?? finding.seq,
      node: <FindingView session={session} finding={finding} />,
    })),
    ...(summaries ?? []).map((summary) => ({
      key: `summary ${summary.promptSeq}`,
      seq: summary.stopSeq,
      node: <SummaryCard summary={summary} />,
    })),
    ...(evaluations ?? []).map((item) => ({
      key: `verdict ${item.advisor} ${item.seq}`,
      seq: item.seq,
      node: <VerdictCard evaluation={item} />,
    })),
    ...(unreviewed ?? []).map(({ advisor, after, through, cause, causeCodes }) => ({
      key: `unreviewed ${advisor} ${after}`,
      seq: through,
      node: (
        <Banner
          tone="warn"
          literal
          text={
            advisor
              ? t("unreviewedBy", advisor, after + 1, through, localizeMessage(cause, causeCodes))
              : t("missed", localizeMessage(cause, causeCodes))
          }
        />
      ),
    })),
    ...(missed
      ? [
          {
            key: "missed",
            seq: missed.seq,
            node: (
              <Banner
                tone="warn"
                literal
                text={t("missedPoints", missed.count, localizeMessage(missed.cause, missed.causeCodes))}
              />
            ),
          },
        ]
      : []),
  ];
}
