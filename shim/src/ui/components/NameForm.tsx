import { type FormEvent, useState } from "react";
import { slugify } from "../format.ts";
import { t } from "../i18n/index.ts";

/** Prompts for an advisor's name, and previews the normalized name. */
export function NameForm({ action, onName }: { action: string; onName(name: string): void }) {
  const [text, setText] = useState("");
  const name = slugify(text) || "advisor";
  const submit = (event: FormEvent) => {
    event.preventDefault();
    onName(name);
  };
  return (
    <form className="w-section w-padded" onSubmit={submit}>
      <div className="w-line">
        <input
          className="w-grow"
          // biome-ignore lint/a11y/noAutofocus: the user has just opened the form
          autoFocus
          required
          aria-label={t("name")}
          placeholder={t("name")}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
        <button type="submit" className="w-button w-primary">
          {action}
        </button>
      </div>
      {text && name !== text && <p className="w-hint">{t("namedAs", name)}</p>}
    </form>
  );
}
