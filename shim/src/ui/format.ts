import { getLanguage } from "./i18n/index.ts";
import type { Spend } from "./types.ts";

export function sumTokens({ inputTokens = 0, cachedTokens = 0, outputTokens = 0 }: Spend): number {
  return inputTokens + cachedTokens + outputTokens;
}

export function formatCompactNumber(count: number): string {
  return count.toLocaleString(getLanguage(), { notation: "compact", maximumSignificantDigits: 3 });
}

export function formatTime(time: string | Date): string {
  return new Date(time).toLocaleTimeString(getLanguage(), { hour: "2-digit", minute: "2-digit", hourCycle: "h23" });
}

export function formatDate(time: string | Date): string {
  return new Date(time).toLocaleDateString(getLanguage(), { month: "short", day: "numeric" });
}

/** Formats `time` as a time of day if it is today, and otherwise as a date. */
export function formatTimeOrDate(time: string): string {
  return new Date(time).toDateString() === new Date().toDateString() ? formatTime(time) : formatDate(time);
}

export function getBaseName(path: string): string {
  return path.split("/").findLast(Boolean) ?? path;
}

/** Converts `text` to a valid object name, which may be empty. */
export function slugify(text: string): string {
  return (text.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 50).replace(/-$/, "");
}
