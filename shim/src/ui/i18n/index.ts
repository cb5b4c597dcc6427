import type { MessagePart } from "../../message.ts";
import type { Failure } from "../transport.ts";
import { fieldTranslations, valueTranslations } from "./fields.ts";
import { sessionTranslations } from "./sessions.ts";
import { settingsTranslations } from "./settings.ts";
import { translateMessage } from "./translate.ts";

/** English, then Chinese. */
export type Translation = readonly [string, string];

const translations = { ...settingsTranslations, ...sessionTranslations };

export type TranslationKey = keyof typeof translations;

/** Returns the document's language, which both DSH and the page of `ward ui` set from the user's preference. */
export function getLanguage(): "en" | "zh" {
  return document.documentElement.lang.startsWith("zh") ? "zh" : "en";
}

export function onLanguageChange(listener: () => void): () => void {
  const observer = new MutationObserver(listener);
  observer.observe(document.documentElement, { attributeFilter: ["lang"] });
  return () => observer.disconnect();
}

const selectLanguage = ([english, chinese]: Translation) => (getLanguage() === "zh" ? chinese : english);

/** Translates `key`, and substitutes `values` for {0}, {1} and so on. */
export function t(key: TranslationKey, ...values: (string | number)[]): string {
  return selectLanguage(translations[key]).replace(/\{(\d)\}/g, (_, index) => String(values[index]));
}

/** Returns a field's label and hint, which the translation separates with " | ". `key` is Kind.path. */
export function translateField(key: string): string[] | undefined {
  const translation = fieldTranslations[key];
  return translation && selectLanguage(translation).split(" | ");
}

/** Translates a state or an enum member. An unknown value is returned unchanged. */
export function translateValue(value: string): string {
  const translation = Object.hasOwn(valueTranslations, value) ? valueTranslations[value] : undefined;
  return translation ? selectLanguage(translation) : value;
}

/** Returns a backend message, such as an activity line or a reason, in the current language. */
export function localizeMessage(text: string, codes: MessagePart[] | undefined): string {
  return getLanguage() === "zh" ? translateMessage({ text, codes }) : text;
}

export function translateFailure({ code, message }: Failure): string {
  return code === "failed" ? message : t(code, message);
}
