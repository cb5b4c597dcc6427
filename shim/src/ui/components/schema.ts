import type { Schema } from "../types.ts";

export function findSchema(spec: Schema | undefined, path: string): Schema | undefined {
  return path.split(".").reduce((parent, field) => parent?.properties?.[field], spec);
}

/** The paths of all the fields at or below one. */
export function listLeafPaths(schema: Schema | undefined, path: string): string[] {
  if (!schema?.properties) return schema ? [path] : [];
  return Object.entries(schema.properties).flatMap(([field, child]) => listLeafPaths(child, `${path}.${field}`));
}

export const isNumber = ({ type }: Schema) => type === "integer" || type === "number";

const isDuration = ({ pattern }: Schema) => pattern?.includes("ms|s|m|h") === true;

/** Formats a field's bounds, such as "≥ 1" or "1–10". A duration's bounds are parsed from its CEL rule. */
export function formatBounds(schema: Schema): string {
  const rules = schema["x-kubernetes-validations"]?.map(({ rule }) => rule).join() ?? "";
  const minimum = schema.minimum ?? />= duration\('(\w+)'\)/.exec(rules)?.[1];
  const maximum = schema.maximum ?? /<= duration\('(\w+)'\)/.exec(rules)?.[1];
  if (maximum === undefined) return minimum ? `≥ ${minimum}` : "";
  return minimum === undefined ? `≤ ${maximum}` : `${minimum}–${maximum}`;
}

/** Formats `value` for a text input. */
export function formatValue(schema: Schema, value: unknown): string {
  if (Array.isArray(value)) return value.join(", ");
  const text = String(value ?? "");
  return isDuration(schema) ? text.replace(/(?<=[hm])(0m)?(0s)$/, "") : text;
}

/** Parses the text of an input. Empty text returns undefined, which clears the field. */
export function parseValue(schema: Schema, text: string): unknown {
  if (text.trim() === "") return undefined;
  if (isNumber(schema)) return Number(text);
  if (schema.type !== "array") return text.trim();
  return [...new Set(text.split(/[,，]/).map((item) => item.trim()))].filter(Boolean);
}
