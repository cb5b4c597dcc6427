// Ward's extension for pi. It has no policy: it reports agent events and applies Ward's decisions.

import { isContextOverflow, isRetryableAssistantError } from "@earendil-works/pi-ai";
import { Text } from "@earendil-works/pi-tui";
import { stripControlCharacters } from "../core/notifications.ts";
import { registerExtension } from "./extension.ts";
import { adviceType } from "./log.ts";
import type { ExtensionAPI } from "./pi.ts";

export default function activate(pi: ExtensionAPI): void {
  registerExtension(pi, { isContextOverflow, isRetryableAssistantError });
  // The advice itself is XML for the model.
  pi.registerMessageRenderer(adviceType, ({ content, details }, { expanded }) => {
    const summary = `Ward: ${details?.summary?.replace(/^Ward: /, "") ?? "advice to the agent"}`;
    return new Text(stripControlCharacters(expanded ? `${summary}\n${content}` : summary), 1, 0);
  });
}
