import { useState } from "react";
import { declineFinding } from "../actions.ts";
import { useCall } from "../calls.ts";
import { Button, Tag } from "../components/basics.tsx";
import { t, translateFailure, translateValue } from "../i18n/index.ts";
import type { Finding, Session } from "../types.ts";
import { severityTones } from "./health.ts";

/** The fields that were delivered to the agent. The others are available only while the session exists. */
export type DeliveredFinding = Pick<Finding, "sources" | "severity" | "note"> & Partial<Finding>;

export function FindingView({ session, finding }: { session?: Session; finding: DeliveredFinding }) {
  const { id, sources, severity, note, state, evidence, children, answer } = finding;
  const evidenceLocation = evidence?.path
    ? [evidence.path, evidence.line].filter(Boolean).join(":")
    : evidence?.seq && t("event", evidence.seq);
  const quote = evidence?.quote;
  return (
    <article className="w-finding" aria-label={t("advice")}>
      <header className="w-line">
        <Tag tone={severityTones[severity]}>{translateValue(severity)}</Tag>
        <strong className="w-clip">{sources.join(", ")}</strong>
        <span className="w-hint w-grow">{state && `${id} · ${translateValue(state)}`}</span>
        {session && id && (state === "open" || state === "delivered") && (
          <Button variant="quiet" title={t("declineHint")} onClick={() => declineFinding(session, id)}>
            {t("decline")}
          </Button>
        )}
      </header>
      <p className="w-text">{note}</p>
      {answer && <p className="w-text w-hint">{t("agentDeclined", answer)}</p>}
      {evidenceLocation && (
        <figure>
          <figcaption className="w-hint">{evidenceLocation}</figcaption>
          {quote && <pre>{quote}</pre>}
        </figure>
      )}
      {children?.map(({ tag, text }) => (
        <details key={tag} className="w-more">
          <summary>{translateValue(tag)}</summary>
          <pre>{text}</pre>
        </details>
      ))}
      {session && id && !sources.includes("rules") && <Explanation session={session.name} id={id} />}
    </article>
  );
}

/** A stored review, as the backend's "explain" returns it. */
interface Review {
  id: string;
  advisor: string;
  messages: { role: "system" | "user" | "assistant" | "tool"; text: string }[];
}

/** A control that expands to the requests and replies behind a finding. They are fetched only when it is open. */
function Explanation(args: { session: string; id: string }) {
  const [open, setOpen] = useState(false);
  return (
    <details className="w-more" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{t("explain")}</summary>
      {open && <Reviews {...args} />}
    </details>
  );
}

const roleLabels = {
  system: "reviewSystem",
  user: "reviewRequest",
  assistant: "reviewReply",
  tool: "reviewResult",
} as const;

function Reviews(args: { session: string; id: string }) {
  const { value, failure } = useCall<Review[]>("explain", args);
  if (failure) return <p className="w-problem">{translateFailure(failure)}</p>;
  if (!value) return <p className="w-hint">{t("loading")}</p>;
  return value.map(({ id, advisor, messages }) => (
    <figure key={id}>
      <figcaption className="w-hint">{`${id} · ${advisor}`}</figcaption>
      {messages.map(({ role, text }, index) => (
        // biome-ignore lint/suspicious/noArrayIndexKey: the messages never move
        <details key={index} className="w-more" open={role === "assistant"}>
          <summary>{t(roleLabels[role])}</summary>
          <pre>{text}</pre>
        </details>
      ))}
    </figure>
  ));
}
