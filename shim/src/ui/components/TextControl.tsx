import { type ChangeEvent, type FocusEvent, type KeyboardEvent, useEffect, useRef, useState } from "react";
import type { Resource, Schema } from "../types.ts";
import { editObject, getSpecValue } from "../writes.ts";
import { formatValue, isNumber, parseValue } from "./schema.ts";

/** How long a saved draft stays visible, so that the old value does not flash before the new state arrives. */
const savedDraftDurationMs = 500;

interface Props {
  id: string;
  object: Resource;
  path: string;
  schema: Schema;
  multiline?: boolean;
  placeholder?: string;
  /** What applies while the field is unset, and is offered for editing. */
  inherited?: string;
}

/** The edited text, and in `was` the value when editing started. A concurrent change causes a conflict. */
interface Draft {
  text: string;
  was: unknown;
  saved?: boolean;
}

type Control = HTMLInputElement | HTMLTextAreaElement;

/** Saves on Enter or blur. A rejected draft stays, marked invalid, until Escape discards it. */
export function TextControl({ id, object, path, schema, multiline, placeholder, inherited }: Props) {
  const value = getSpecValue(object, path);
  const stored = formatValue(schema, value ?? inherited);
  const [draft, setDraft] = useState<Draft>();
  const [rejected, setRejected] = useState(false);
  // Enter and then Tab would save twice, and the second would find the field changed.
  const saving = useRef<Draft>();
  useEffect(() => {
    if (!draft?.saved) return;
    const timer = setTimeout(() => setDraft(undefined), savedDraftDurationMs);
    return () => clearTimeout(timer);
  }, [draft]);

  const save = async (control: Control) => {
    if (!draft || draft.saved || saving.current === draft || !control.reportValidity()) return;
    if (draft.text === formatValue(schema, draft.was ?? inherited)) return setDraft(undefined);
    saving.current = draft;
    const saved = await editObject(object, { path, value: parseValue(schema, draft.text), was: draft.was });
    saving.current = undefined;
    setRejected(!saved);
    setDraft((current) => (current === draft ? { ...draft, saved } : current));
  };
  const getBaseValue = () => {
    if (!draft || rejected) return value;
    if (!draft.saved && saving.current !== draft) return draft.was;
    // `value` may not include the user's last change yet.
    return formatValue(schema, value) === formatValue(schema, draft.was) ? parseValue(schema, draft.text) : value;
  };
  const commonProps = {
    id,
    value: draft?.text ?? stored,
    placeholder: placeholder ?? formatValue(schema, schema.default ?? (isNumber(schema) ? 0 : "")),
    maxLength: schema.maxLength,
    "aria-invalid": rejected && draft !== undefined,
    onChange: (event: ChangeEvent<Control>) => {
      setDraft({ text: event.target.value, was: getBaseValue() });
      setRejected(false);
    },
    onBlur: (event: FocusEvent<Control>) => void (rejected || (event.target.validity.valid && save(event.target))),
    onKeyDown: (event: KeyboardEvent<Control>) => {
      if (event.key === "Enter" && !multiline && !event.nativeEvent.isComposing) void save(event.currentTarget);
      if (event.key !== "Escape" || !draft) return;
      event.stopPropagation();
      setDraft(undefined);
    },
  };
  if (multiline) return <textarea rows={6} {...commonProps} />;
  if (!isNumber(schema)) return <input type="text" className={schema.default ? "w-short" : ""} {...commonProps} />;
  const step = schema.type === "integer" ? 1 : "any";
  return (
    <input type="number" className="w-short" min={schema.minimum} max={schema.maximum} step={step} {...commonProps} />
  );
}
