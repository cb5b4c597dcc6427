import type { Finding, Severity } from "../types.ts";

const envelopePattern = /<advisory advisor="([^"]*)" severity="(nit|concern|blocker)"[^>]*>([^<]*)/g;
const entities: Record<string, string> = { "&lt;": "<", "&gt;": ">", "&quot;": '"', "&amp;": "&" };

const unescapeEntities = (text: string) => text.replace(/&\w+;/g, (entity) => entities[entity] ?? entity);

/** Parses the notes in a message that was delivered to the agent. */
export function parseNotes(message: string): Pick<Finding, "sources" | "severity" | "note">[] {
  return [...message.matchAll(envelopePattern)].map(([, sources = "", severity, note = ""]) => ({
    sources: unescapeEntities(sources).split(", "),
    severity: severity as Severity,
    note: unescapeEntities(note).trim(),
  }));
}
