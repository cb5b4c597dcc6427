import { spawn } from "node:child_process";
import { join } from "node:path";
import { getWardHome } from "./socket.ts";

/**
 * Runs ward-hook, which implements the autostart policy, and resolves once Ward is ready or will not start. `ward init`
 * creates the symlink to ward-hook; without it, the spawn fails and nothing starts.
 */
export function requestAutostart(): Promise<void> {
  const home = getWardHome();
  return new Promise((resolve) => {
    spawn(join(home, "autostart"), ["start"], { stdio: "ignore", env: { WARD_HOME: home } })
      .on("error", () => resolve())
      .on("exit", () => resolve())
      .unref();
  });
}
