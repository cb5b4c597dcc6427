// What the two halves of the DSH plugin share. The agent can also run commands, so the host half only acknowledges a
// /ward command that changes something. The browser in which it was typed receives the acknowledgement, applies the
// change with its pairing key, and shows the result.

export const commandName = "ward";

const formatAcknowledgement = (change: string) =>
  `Ward: asked this browser to ${change}. Nothing has changed until its notice confirms it.`;

export const acknowledgements = {
  on: formatAcknowledgement("switch this session's advisors on"),
  off: formatAcknowledgement("pause this session's advisors"),
  review: formatAcknowledgement("request a review"),
  resume: formatAcknowledgement("resume this session's advisors"),
};

export type Subcommand = keyof typeof acknowledgements;

export const subcommands = Object.keys(acknowledgements) as Subcommand[];

/** The channel in DSH 0.1.5 and later, below DSH's authenticated API. */
export const apiRoute = { channel: "/api", endpoint: "ward/call" };

/** The channel in DSH 0.1.0 and 0.1.1. */
export const rpcRoute = { channel: "/ward", endpoint: "call" };

/** The methods that the host half answers itself. It forwards all others to Ward. */
export const pluginMethods = { listModels: "plugin.models", reportMissingParts: "plugin.missing" };

/** The parts that the browser half mounts in DSH's page. */
export const browserParts = ["settings", "badge", "notices", "cards"] as const;

export type BrowserPart = (typeof browserParts)[number];
