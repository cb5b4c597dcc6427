import { acknowledgements, commandName, type Subcommand, subcommands } from "../command.ts";
import { pauseAdvisor, requestReview, resumeAdvisor } from "../ui/actions.ts";
import { callBackend } from "../ui/calls.ts";
import { type TranslationKey, t } from "../ui/i18n/index.ts";
import { findSession } from "../ui/live.ts";
import { Failure } from "../ui/transport.ts";
import type { Session, State } from "../ui/types.ts";
import { noticeStore } from "../ui/writes.ts";

const handlers: Record<Subcommand, [(session: Session) => Promise<unknown>, TranslationKey]> = {
  on: [resumeAdvisor, "commandOn"],
  off: [pauseAdvisor, "commandOff"],
  review: [requestReview, "commandReview"],
  resume: [resumeAdvisor, "commandResume"],
};

/** Executes a /ward command. DSH notifies only the browser in which it was typed, and never during a replay. */
export async function executeSlashCommand(sessionId: string, name: string, { text }: { text?: string }): Promise<void> {
  const subcommand = subcommands.find((candidate) => acknowledgements[candidate] === text);
  if (name !== commandName || !subcommand) return;
  const [applyChange, successKey] = handlers[subcommand];
  try {
    const session = findSession(await callBackend<State>("watch", { follow: [sessionId] }), sessionId);
    if (!session) throw new Failure("failed", t("notSeenYet"));
    if (await applyChange(session)) noticeStore.set(t(successKey));
  } catch (error) {
    noticeStore.set(Failure.from(error));
  }
}
