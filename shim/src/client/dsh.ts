// The parts of DSH's page, and of dsh-better-sidebar, that the plugin uses.

import type { ComponentType, ReactNode } from "react";

export interface Context {
  connection: {
    rpc: {
      call(channel: string, endpoint: string, payload: unknown, signal?: AbortSignal): Promise<{ value?: unknown }>;
    };
  };
  slots: {
    inject(slot: string, register: () => unknown): void;
    register<Props>(options: { name: string } & Record<string, unknown>, component: ComponentType<Props>): () => void;
  };
  /** Runs `callback` when the services become available, and reverts its effects when they are removed. */
  inject<Name extends keyof OptionalServices>(
    names: Name[],
    callback: (scope: Context & Pick<OptionalServices, Name>) => void,
  ): void;
  effect(start: () => () => void): void;
  on(name: "command/executed", listener: (sessionId: string, command: string, result: { text?: string }) => void): void;
}

interface OptionalServices {
  /** DSH 0.1.0 and 0.1.1. */
  conversationEvents: EventRegistry;
  /** DSH 0.1.2 and later. */
  uiConversation: { events: EventRegistry };
  betterSidebar: { registerTab(tab: SidebarTab): () => void };
}

export interface EventRegistry {
  register<Data>(definition: NodeDefinition<Data>): () => void;
}

export interface ChatEvent {
  type: string;
  seq: number;
  surfaceOp?: unknown;
  data: { id?: string; turn?: number; content?: { text?: string }[] };
}

interface NodeContext<State> {
  key: string;
  id: string;
  state?: State;
}

export interface NodeDefinition<Data> {
  kind: string;
  target: "chat";
  match(event: ChatEvent): { id: string; role: "start"; exclusive?: boolean } | null;
  start(context: unknown, match: { event: ChatEvent }): Data;
  update(context: NodeContext<Data>): Data | undefined;
  buildViewNode(context: NodeContext<Data>): object | null;
}

interface SidebarTab {
  id: string;
  title(): string;
  icon: ReactNode;
  single: boolean;
  badge(ctx: unknown, scope: { sessionId: string }): string | number | undefined;
  component(props: { scope: { sessionId: string }; visible: boolean }): ReactNode;
}
