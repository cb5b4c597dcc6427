import type { ReactNode } from "react";
import { t, translateFailure } from "../i18n/index.ts";
import { useLive } from "../live.ts";
import { Empty } from "./basics.tsx";

/** Renders `children` while the backend is reachable, and otherwise a loading or error message. */
export function Connected({ children }: { children: ReactNode }) {
  const { state, failure } = useLive();
  return state ? children : <Empty text={failure ? translateFailure(failure) : t("loading")} />;
}
