import { type KeyboardEvent, useState } from "react";
import { Banner, Button, Root } from "./components/basics.tsx";
import { Connected } from "./components/Connected.tsx";
import { t } from "./i18n/index.ts";
import { useWard } from "./live.ts";
import { Monitor } from "./monitor/Monitor.tsx";
import { Advisors } from "./tabs/Advisors.tsx";
import { General } from "./tabs/General.tsx";
import { Memory } from "./tabs/Memory.tsx";
import { Workspaces } from "./tabs/Workspaces.tsx";
import { requestPairing } from "./writes.ts";

const pages = { general: General, advisors: Advisors, workspaces: Workspaces, memory: Memory, monitor: Monitor };
type Tab = keyof typeof pages;
const tabs = Object.keys(pages) as Tab[];
const tabStorageKey = "ward.tab";

/** The five tabs. */
export function Settings() {
  const [tab, setTab] = useState(
    () => tabs.find((candidate) => candidate === sessionStorage.getItem(tabStorageKey)) ?? "general",
  );
  const selectTab = (next: Tab) => {
    sessionStorage.setItem(tabStorageKey, next);
    setTab(next);
  };
  const Page = pages[tab];
  return (
    <Root className="w-stack">
      {() => (
        <>
          <header className="w-line w-title">
            <h2>Ward</h2>
            <span className="w-hint">{t("tagline")}</span>
          </header>
          <TabBar tab={tab} selectTab={selectTab} />
          <div role="tabpanel" aria-label={t(tab)} className="w-stack">
            <Connected>
              <NextSteps tab={tab} selectTab={selectTab} />
              <Page />
            </Connected>
          </div>
        </>
      )}
    </Root>
  );
}

interface TabProps {
  tab: Tab;
  selectTab(tab: Tab): void;
}

function TabBar({ tab, selectTab }: TabProps) {
  const handleKeyDown = (event: KeyboardEvent<HTMLElement>) => {
    const index = tabs.indexOf(tab);
    const targetIndex = { ArrowRight: (index + 1) % tabs.length, ArrowLeft: index - 1, Home: 0, End: -1 }[event.key];
    if (targetIndex === undefined) return;
    event.preventDefault();
    [...event.currentTarget.querySelectorAll("button")].at(targetIndex)?.focus();
    selectTab(tabs.at(targetIndex) ?? tab);
  };
  return (
    <div role="tablist" className="w-tabs" aria-label="Ward" onKeyDown={handleKeyDown}>
      {tabs.map((candidate) => (
        <button
          type="button"
          role="tab"
          key={candidate}
          aria-selected={candidate === tab}
          tabIndex={candidate === tab ? 0 : -1}
          onClick={() => selectTab(candidate)}
        >
          {t(candidate)}
        </button>
      ))}
    </div>
  );
}

function NextSteps({ tab, selectTab }: TabProps) {
  const { mayWrite, problems = [], objects } = useWard();
  return (
    <>
      {problems.length > 0 && <Banner tone="warn" text={problems.join("\n")} />}
      {!mayWrite && (
        <Banner text={t("readOnly")}>
          <Button onClick={requestPairing}>{t("pair")}</Button>
        </Banner>
      )}
      {objects.Advisor.length === 0 && tab !== "advisors" && (
        <Banner text={t("noAdvisors")}>
          <Button onClick={() => selectTab("advisors")}>{t("firstAdvisor")}</Button>
        </Banner>
      )}
    </>
  );
}
