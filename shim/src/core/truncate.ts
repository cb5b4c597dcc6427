// Limits the size of a record, so that one very large record cannot block the following ones.

const maxChars = 1 << 20;

/** Returns `value`, with long strings truncated if it exceeds maxChars, or undefined if it is still too large. */
export function truncateToLimit(value: unknown): { value: unknown; charCount: number } | undefined {
  const json = JSON.stringify(value ?? null);
  if (json.length <= maxChars) return { value, charCount: json.length };
  for (let limit = maxChars / 2; limit >= 1024; limit /= 4) {
    const truncated = stringifyTruncated(value, limit);
    if (truncated.length <= maxChars) return { value: JSON.parse(truncated), charCount: truncated.length };
  }
  return undefined;
}

function stringifyTruncated(value: unknown, limit: number): string {
  return JSON.stringify(value, (key, item) => {
    if (typeof item !== "string" || item.length <= limit) return item;
    return key === "arguments" ? truncateArguments(item, limit) : truncateMiddle(item, limit);
  });
}

/** Truncates the strings inside `json`, so that it stays valid JSON. Invalid JSON is truncated as plain text. */
function truncateArguments(json: string, limit: number): string {
  try {
    return stringifyTruncated(JSON.parse(json), limit);
  } catch {
    return truncateMiddle(json, limit);
  }
}

/** Also removes the partial words at both cuts, because the host could not detect and mask part of a secret. */
function truncateMiddle(text: string, limit: number): string {
  const head = text.slice(0, limit / 2);
  const prefix = head.slice(0, -256) + head.slice(-256).replace(/\S+$/, "");
  const tail = text.slice(-limit / 2).replace(/^\S{1,256}/, "");
  return `${prefix}\n[${text.length - prefix.length - tail.length} characters cut]\n${tail}`;
}
