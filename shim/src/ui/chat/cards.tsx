import { Root } from "../components/basics.tsx";
import { useSession } from "../live.ts";
import { FindingView } from "../monitor/FindingView.tsx";
import { parseNotes } from "./envelope.ts";
import { SummaryCard } from "./SummaryCard.tsx";
import { VerdictCard } from "./VerdictCard.tsx";

/**
 * The advice in one message. It is parsed from `text`, so it is shown even after Ward deletes the session. While the
 * session exists, the finding's state is added.
 */
export function AdvisoryCards({ sessionId, text }: { sessionId: string; text: string }) {
  const session = useSession(sessionId);
  const renderCards = () =>
    parseNotes(text).map((delivered) => {
      const stored = session?.findings?.findLast(
        ({ note, message }) => message && delivered.note.startsWith(note.trim()),
      );
      return (
        <FindingView
          key={delivered.note}
          session={session}
          finding={stored ? { ...stored, severity: delivered.severity } : delivered}
        />
      );
    });
  return <Root className="w-cards">{renderCards}</Root>;
}

/** The summary of one turn, and the evaluators' verdicts on it. */
export function VerdictCards({ sessionId, turn }: { sessionId: string; turn: number }) {
  const session = useSession(sessionId);
  const verdicts = session?.evaluations?.filter((evaluation) => evaluation.turn === turn) ?? [];
  const summary = session?.summaries?.findLast((item) => item.turn === turn);
  if (!verdicts.length && !summary) return null;
  return (
    <Root className="w-cards">
      {() => (
        <>
          {summary && <SummaryCard summary={summary} />}
          {verdicts.map((evaluation) => (
            <VerdictCard key={evaluation.advisor} evaluation={evaluation} />
          ))}
        </>
      )}
    </Root>
  );
}
