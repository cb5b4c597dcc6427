// pi resolves these modules to its own copies.

declare module "@earendil-works/pi-ai" {
  export const isContextOverflow: import("./pi.ts").ErrorClassifier["isContextOverflow"];
  export const isRetryableAssistantError: import("./pi.ts").ErrorClassifier["isRetryableAssistantError"];
}

declare module "@earendil-works/pi-tui" {
  export class Text {
    constructor(text: string, paddingX: number, paddingY: number);
  }
}
