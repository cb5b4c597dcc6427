// The page of `ward ui`.

import { createRoot } from "react-dom/client";
import { setTransport } from "../ui/calls.ts";
import { Button, Root } from "../ui/components/basics.tsx";
import { Notices } from "../ui/components/Notices.tsx";
import { getLanguage } from "../ui/i18n/index.ts";
import { Settings } from "../ui/Settings.tsx";

const tokenStorageKey = "ward.token";
const languageStorageKey = "ward.language";

/** Reads the token from the URL fragment, which is never sent to a server, and removes it from the history. */
function storeTokenFromURL(): void {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (!token) return;
  sessionStorage.setItem(tokenStorageKey, token);
  history.replaceState(null, "", location.pathname);
}

function switchLanguage(): void {
  document.documentElement.lang = getLanguage() === "zh" ? "en" : "zh-CN";
  localStorage.setItem(languageStorageKey, document.documentElement.lang);
}

storeTokenFromURL();
addEventListener("hashchange", storeTokenFromURL);
document.documentElement.lang =
  localStorage.getItem(languageStorageKey) ?? (navigator.language.startsWith("zh") ? "zh-CN" : "en");

setTransport({
  async send(call, signal) {
    const headers = {
      authorization: `Bearer ${sessionStorage.getItem(tokenStorageKey)}`,
      "content-type": "application/json",
    };
    return (await fetch("call", { method: "POST", headers, body: JSON.stringify(call), signal })).json();
  },
});

createRoot(document.body.appendChild(document.createElement("main"))).render(
  <>
    <Root className="w-language">
      {() => (
        <Button variant="quiet" onClick={switchLanguage}>
          {getLanguage() === "zh" ? "English" : "中文"}
        </Button>
      )}
    </Root>
    <Settings />
    <Notices />
  </>,
);
