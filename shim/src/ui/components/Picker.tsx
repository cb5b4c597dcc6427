import { type KeyboardEvent, useState } from "react";
import { t } from "../i18n/index.ts";
import { Popover } from "./Popover.tsx";

export interface Choice {
  id: string;
  label: string;
  subtitle?: string;
  description: string;
}

interface Props {
  choices: Choice[];
  onPick(id: string): unknown;
}

/** A menu with a search box. */
export function Picker({ label, variant = "plain", choices, onPick }: Props & { label: string; variant?: string }) {
  return (
    <Popover label={label} className={`w-button w-${variant} w-opens`}>
      {(close) => (
        <Menu
          choices={choices}
          onPick={(id) => {
            close();
            onPick(id);
          }}
        />
      )}
    </Popover>
  );
}

function Menu({ choices, onPick }: Props) {
  const [query, setQuery] = useState("");
  const terms = query.toLowerCase().split(/\s+/);
  const matches = choices.filter((choice) => {
    const text = Object.values(choice).join(" ").toLowerCase();
    return terms.every((term) => text.includes(term));
  });
  const pickFirst = (event: KeyboardEvent) => {
    if (event.key !== "Enter" || event.nativeEvent.isComposing || !query || !matches[0]) return;
    event.preventDefault(); // or the key would go on to press the trigger, which gets the focus
    onPick(matches[0].id);
  };
  return (
    <div role="menu" className="w-menu" onKeyDown={moveFocus}>
      <input
        type="search"
        // biome-ignore lint/a11y/noAutofocus: the user has just opened the menu
        autoFocus
        aria-label={t("search")}
        placeholder={t("search")}
        value={query}
        onChange={(event) => setQuery(event.target.value)}
        onKeyDown={pickFirst}
      />
      <div className="w-choices">
        {matches.map(({ id, label, subtitle, description }) => (
          <button type="button" role="menuitem" key={id} title={description} onClick={() => onPick(id)}>
            <span>
              {label} <span className="w-hint">{subtitle}</span>
            </span>
            <span className="w-hint w-clip">{description}</span>
          </button>
        ))}
        {matches.length === 0 && <p className="w-hint">{t("noMatch")}</p>}
      </div>
    </div>
  );
}

function moveFocus(event: KeyboardEvent<HTMLElement>): void {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!step) return;
  event.preventDefault();
  const focusable = [...event.currentTarget.querySelectorAll<HTMLElement>("input, button")];
  focusable.at((focusable.indexOf(event.target as HTMLElement) + step) % focusable.length)?.focus();
}
