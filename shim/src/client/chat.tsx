// Cards are attached to DSH's own events. A custom event type would make the session unloadable.

import type { ComponentType } from "react";
import { AdvisoryCards, VerdictCards } from "../ui/chat/cards.tsx";
import { parseNotes } from "../ui/chat/envelope.ts";
import type { ChatEvent, Context, EventRegistry, NodeDefinition } from "./dsh.ts";

/** Puts a card after DSH's own rows for its event, and before those of the next. */
const anchorSeqOffset = 0.5;

const getEventText = ({ data }: ChatEvent) => data.content?.map(({ text }) => text).join("") ?? "";

const isAdvice = (event: ChatEvent) =>
  event.type === "user/message" &&
  event.surfaceOp === "append" &&
  event.data.id?.startsWith("ward-") === true &&
  parseNotes(getEventText(event)).length > 0;

interface Card {
  kind: string;
  filter(event: ChatEvent): boolean;
  /** Whether the card replaces DSH's own row for the event, in a version that allows it. */
  exclusive: boolean;
  Component: ComponentType<{ sessionId: string; node: { data: ChatEvent } }>;
}

const cards: Card[] = [
  {
    kind: "ward-advisory",
    filter: isAdvice,
    exclusive: true,
    Component: ({ sessionId, node }) => <AdvisoryCards sessionId={sessionId} text={getEventText(node.data)} />,
  },
  {
    kind: "ward-verdict",
    filter: ({ type }) => type === "turn/end",
    exclusive: false,
    Component: ({ sessionId, node }) => <VerdictCards sessionId={sessionId} turn={node.data.data.turn ?? 0} />,
  },
];

/** Calls `onMounted` once DSH has accepted both the cards' definitions and their components. */
export function registerCards(ctx: Context, onMounted: () => void): void {
  // A definition without its component would hide DSH's own row and show nothing.
  const register = (scope: Context, registry: EventRegistry) => {
    const name = "conversation.chat.node";
    scope.slots.inject(name, () => {
      const disposers = cards.flatMap((card) => [
        scope.slots.register({ name, key: card.kind }, card.Component),
        registry.register(buildDefinition(card)),
      ]);
      onMounted();
      return () => {
        for (const dispose of disposers) dispose();
      };
    });
  };
  ctx.inject(["uiConversation"], (scope) => register(scope, scope.uiConversation.events));
  ctx.inject(["conversationEvents"], (scope) => register(scope, scope.conversationEvents));
}

function buildDefinition({ kind, filter, exclusive }: Card): NodeDefinition<ChatEvent> {
  return {
    kind,
    target: "chat",
    match: (event) => (filter(event) ? { id: String(event.seq), role: "start", exclusive } : null),
    start: (_, { event }) => event,
    update: ({ state }) => state,
    buildViewNode: ({ key, id, state }) =>
      state
        ? {
            key,
            kind,
            id,
            target: "chat",
            anchorSeq: state.seq + anchorSeqOffset,
            // A card that belonged to its turn would come last in it, and DSH would no longer offer to branch there.
            location: { kind: "session" },
            // Keeps the card visible when DSH folds the steps of a turn.
            groupTree: "turn",
            visibility: "visible",
            data: state,
          }
        : null,
  };
}
