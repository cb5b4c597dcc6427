// The browser half of Ward's DSH plugin. It mounts the UI components in DSH's page.

import type { ComponentType } from "react";
import type { BrowserPart } from "../command.ts";
import { setTransport } from "../ui/calls.ts";
import { Badge } from "../ui/chat/Badge.tsx";
import { Notices } from "../ui/components/Notices.tsx";
import { t } from "../ui/i18n/index.ts";
import { Settings } from "../ui/Settings.tsx";
import { getSidebarBadge, Sidebar } from "../ui/Sidebar.tsx";
import { registerCards } from "./chat.tsx";
import type { Context } from "./dsh.ts";
import { MountReport } from "./mount-report.ts";
import { executeSlashCommand } from "./slash-command.ts";
import { createTransport } from "./transport.ts";

/** The UI's style sheet, which hack/bundle fills in. */
declare const WARD_STYLES: string;

export const inject = ["connection", "slots"];

export function apply(ctx: Context): void {
  const transport = createTransport(ctx.connection);
  setTransport(transport);
  const report = new MountReport(transport);
  ctx.effect(() => report.start());
  ctx.effect(addStyles);

  const mount = <Props,>(part: BrowserPart, name: string, component: ComponentType<Props>) =>
    ctx.slots.inject(name, () => {
      const unregister = ctx.slots.register({ name, id: "ward", order: 40, label: () => "Ward" }, component);
      report.markMounted(part);
      return unregister;
    });
  mount("settings", "settings.section", Settings);
  mount("badge", "conversation.session.header.actions", Badge);
  mount("notices", "shell.overlay", Notices);
  registerCards(ctx, () => report.markMounted("cards"));
  ctx.on("command/executed", executeSlashCommand);

  ctx.inject(["betterSidebar"], (scope) =>
    scope.effect(() =>
      scope.betterSidebar.registerTab({
        id: "ward:advisors",
        title: () => t("advisors"),
        icon: "◉",
        single: true,
        badge: (_, { sessionId }) => getSidebarBadge(sessionId),
        component: ({ scope: { sessionId }, visible }) => visible && <Sidebar sessionId={sessionId} />,
      }),
    ),
  );
}

function addStyles(): () => void {
  const style = Object.assign(document.createElement("style"), { textContent: WARD_STYLES });
  document.head.append(style);
  return () => style.remove();
}
