import { Section } from "../components/basics.tsx";
import { t } from "../i18n/index.ts";
import type { Session } from "../types.ts";
import { FindingView } from "./FindingView.tsx";

/** The findings that will go to the agent with its next prompt, unless the user declines them first. */
export function Undelivered({ session }: { session: Session }) {
  const open = session.findings?.filter(({ state }) => state === "open") ?? [];
  if (open.length === 0) return null;
  return (
    <Section title={t("waiting")}>
      {open.map((finding) => (
        <FindingView key={finding.id} session={session} finding={finding} />
      ))}
    </Section>
  );
}
