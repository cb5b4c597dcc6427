import type { MessagePart, RenderedMessage } from "../../message.ts";
import { valueTranslations } from "./fields.ts";
import { messageTranslations } from "./messages.ts";

/** The arguments whose values are members of an enum, which valueTranslations translates. */
const enumArguments = new Set(["decision", "mode", "outcome", "severity", "state", "verdict"]);

/** Renders a message in Chinese. It returns the English text if there are no codes, or one of them is unknown. */
export function translateMessage({ text, codes }: RenderedMessage): string {
  if (!codes?.length || !codes.every(({ code }) => Object.hasOwn(messageTranslations, code))) return text;
  return codes.reduceRight((cause, part) => translatePart(part, cause), "");
}

function translatePart({ code, args = {} }: MessagePart, cause: string): string {
  const template = messageTranslations[code] ?? code;
  const text = template.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = name === "cause" ? cause : (args[name] ?? "");
    return enumArguments.has(name) && Object.hasOwn(valueTranslations, value)
      ? (valueTranslations[value]?.[1] ?? value)
      : value;
  });
  return cause && !template.includes("{cause}") ? `${text}：${cause}` : text;
}
