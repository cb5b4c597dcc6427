import { type ReactNode, useState, useSyncExternalStore } from "react";
import { getLanguage, onLanguageChange, t, translateValue } from "../i18n/index.ts";

/** Wraps each mount point: it scopes the styles, and re-renders when the language changes. */
export function Root({ className = "", children }: { className?: string; children: () => ReactNode }) {
  const lang = useSyncExternalStore(onLanguageChange, getLanguage);
  return (
    <div key={lang} className={`ward ${className}`}>
      {children()}
    </div>
  );
}

export type Tone = "good" | "warn" | "bad" | "idle" | "info";

/** A decorative status dot. The adjacent text conveys the same status. */
export function Dot({ tone }: { tone: Tone }) {
  return <span className={`w-dot w-${tone}`} aria-hidden />;
}

export function Tag({ tone = "idle", title, children }: { tone?: Tone; title?: string; children: ReactNode }) {
  return (
    <span className={`w-tag w-${tone}`} title={title}>
      {children}
    </span>
  );
}

interface ButtonProps {
  variant?: "plain" | "primary" | "quiet" | "danger";
  title?: string;
  /** For a screen reader, where several buttons show the same word. */
  label?: string;
  onClick(): unknown;
  children: ReactNode;
}

/** A button that ignores further clicks until its work is done. It stays enabled meanwhile, to keep the focus. */
export function Button({ variant = "plain", title, label, onClick, children }: ButtonProps) {
  const [busy, setBusy] = useState(false);
  const handleClick = async () => {
    if (busy) return;
    setBusy(true);
    await onClick();
    setBusy(false);
  };
  return (
    <button
      type="button"
      className={`w-button w-${variant}`}
      title={title}
      aria-label={label}
      aria-busy={busy}
      onClick={handleClick}
    >
      {children}
    </button>
  );
}

/** A button for an irreversible action, which requires a second click. */
export function ConfirmButton(props: { variant?: "quiet"; label: string; confirm: string; onConfirm(): unknown }) {
  const [confirming, setConfirming] = useState(false);
  return (
    <>
      {confirming && <Button onClick={() => setConfirming(false)}>{t("cancel")}</Button>}
      <Button
        variant={(!confirming && props.variant) || "danger"}
        onClick={() => (confirming ? props.onConfirm() : setConfirming(true))}
      >
        {confirming ? props.confirm : props.label}
      </Button>
    </>
  );
}

interface SwitchProps {
  id?: string;
  label?: string;
  on: boolean;
  onChange(on: boolean): unknown;
}

export function Switch({ id, label, on, onChange }: SwitchProps) {
  return (
    <button
      type="button"
      role="switch"
      className="w-switch"
      id={id}
      aria-label={label}
      aria-checked={on}
      onClick={() => onChange(!on)}
    />
  );
}

interface OptionsProps {
  id: string;
  value: string;
  options: string[];
  text?(option: string): string;
  onSelect(option: string): unknown;
}

export function OptionSelect({ id, value, options, text = translateValue, onSelect }: OptionsProps) {
  return (
    <select id={id} value={value} onChange={(event) => onSelect(event.target.value)}>
      {options.map((option) => (
        <option key={option} value={option}>
          {text(option)}
        </option>
      ))}
    </select>
  );
}

interface SectionProps {
  title: string;
  hint?: string;
  actions?: ReactNode;
  children: ReactNode;
}

export function Section({ title, hint, actions, children }: SectionProps) {
  return (
    <section className="w-section" aria-label={title}>
      <header className="w-line">
        <h3>{title}</h3>
        <span className="w-hint w-grow">{hint}</span>
        {actions}
      </header>
      {children}
    </section>
  );
}

/** Renders trusted text, with the segments between backticks as code. */
export function Prose({ text }: { text: string }) {
  // biome-ignore lint/suspicious/noArrayIndexKey: the segments never move
  return <span>{text.split("`").map((segment, i) => (i % 2 ? <code key={i}>{segment}</code> : segment))}</span>;
}

interface BannerProps {
  tone?: Tone;
  text: string;
  /** Disables backtick formatting, for text that includes external content. */
  literal?: boolean;
  children?: ReactNode;
}

export function Banner({ tone = "info", text, literal, children }: BannerProps) {
  return (
    <div className={`w-banner w-${tone}`}>
      {literal ? text : <Prose text={text} />}
      {children}
    </div>
  );
}

export function Empty({ text }: { text: string }) {
  return (
    <div className="w-empty">
      <Prose text={text} />
    </div>
  );
}
