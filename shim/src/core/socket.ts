// HTTP over the host's unix socket. No socket keeps the agent's process alive.

import { realpathSync } from "node:fs";
import { type IncomingMessage, request } from "node:http";
import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";

/** The host responded with a status code of 300 or above. */
export class HttpStatusError extends Error {
  readonly status: number;

  constructor(status: number, body: string) {
    super(body.trim());
    this.status = status;
  }
}

/** Returns the directory of Ward's state. */
export function getWardHome(): string {
  return process.env.WARD_HOME || join(homedir(), ".ward");
}

interface RequestOptions {
  signal: AbortSignal;
  method?: string;
  contentType?: string;
  /** Called for each chunk of the response, including heartbeats. */
  onProgress?: () => void;
}

/** Sends `body` as JSON and returns the parsed response. */
export async function sendJSON<Result>(path: string, body: unknown, options: RequestOptions): Promise<Result> {
  const response = await sendRequest(path, JSON.stringify(body), { method: "POST", ...options });
  let responseBody = "";
  for await (const chunk of response) {
    responseBody += chunk;
    options.onProgress?.();
  }
  return JSON.parse(responseBody.trim() || "{}");
}

/** Opens a stream of JSON lines. It resolves once the host has accepted the request. */
export async function openJSONStream<Item>(path: string, signal: AbortSignal): Promise<AsyncIterable<Item>> {
  return parseLines(await sendRequest(path, undefined, { signal }));
}

async function* parseLines<Item>(chunks: AsyncIterable<string>): AsyncIterable<Item> {
  let partialLine = "";
  for await (const chunk of chunks) {
    const lines = chunk.split("\n");
    lines[0] = partialLine + lines[0];
    partialLine = lines.pop() ?? "";
    for (const line of lines) if (line) yield JSON.parse(line);
  }
}

async function sendRequest(path: string, body: string | undefined, options: RequestOptions): Promise<IncomingMessage> {
  const { signal, method, contentType = "application/json" } = options;
  const socketPath = realpathSync(join(getWardHome(), "ward.sock"));
  const response = await new Promise<IncomingMessage>((resolve, reject) => {
    // `agent: false` bypasses any proxy that the user has configured for the agent.
    request({ socketPath, path, method, signal, agent: false, headers: { "content-type": contentType } }, resolve)
      .on("socket", (socket) => socket.unref())
      .on("error", reject)
      .end(body);
  });
  const status = response.statusCode ?? 0;
  if (status >= 300) throw new HttpStatusError(status, await text(response));
  return response.setEncoding("utf8");
}
