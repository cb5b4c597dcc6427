import { existsSync, readFileSync, realpathSync } from "node:fs";
import { dirname, join } from "node:path";

/** Returns the version of the program that runs the shim, if that program is the npm package `packageName`. */
export function readAgentVersion(packageName: string): string | undefined {
  try {
    for (let dir = dirname(realpathSync(process.argv[1] ?? "")); dir !== dirname(dir); dir = dirname(dir)) {
      const path = join(dir, "package.json");
      const manifest = existsSync(path) && JSON.parse(readFileSync(path, "utf8"));
      if (manifest.name === packageName) return manifest.version;
    }
  } catch {
    // The version is only informational.
  }
  return undefined;
}
