// Offers the event registry of DSH 0.1.0-rc.8 under the name that it has in later versions, and signs the browser in.
window.__ModuleLoader__.load({
  id: "newer-dsh",
  factory() {
    document.cookie = "owner=yes";
    const apply = (ctx) => void ctx.provide("uiConversation", { events: ctx.conversationEvents });
    return { inject: ["conversationEvents"], apply };
  },
});
