// Mirrors internal/message.

/** A code with its arguments. In a list, the parts after the first are its cause. */
export interface MessagePart {
  code: string;
  args?: Record<string, string>;
}

/** A message as English text and as codes. It has no codes if it is verbatim, or comes from an earlier release. */
export interface RenderedMessage {
  text: string;
  codes?: MessagePart[];
}
