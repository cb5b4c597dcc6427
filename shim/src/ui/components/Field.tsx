import { type ReactNode, useId } from "react";
import { translateField, translateValue } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { Resource, Schema } from "../types.ts";
import { buildListChange, buildValueChange, editObject, getSpecValue } from "../writes.ts";
import { OptionSelect, Switch } from "./basics.tsx";
import { findSchema, formatBounds } from "./schema.ts";
import { TextControl } from "./TextControl.tsx";

/** A string that may be longer than this gets a text area. */
const multilineThreshold = 5000;

interface RowProps {
  label: string;
  hint?: string;
  /** Puts the control below the label, at full width. */
  wide?: boolean;
  children(id: string): ReactNode;
}

export function Row({ label, hint, wide, children }: RowProps) {
  const id = useId();
  return (
    <div className={wide ? "w-row w-wide" : "w-row"}>
      <div className="w-grow">
        <label htmlFor={id} id={`${id}label`}>
          {label}
        </label>
        {hint && <p className="w-hint">{hint}</p>}
      </div>
      {children(id)}
    </div>
  );
}

interface FieldProps {
  object: Resource;
  path: string;
  placeholder?: string;
  inherited?: string;
  wide?: boolean;
  /** Replaces the default control for the field's schema. */
  children?(id: string): ReactNode;
}

/** One field of a spec, with the control, the bounds and the default that its CRD gives it. */
export function Field({ object, path, placeholder, inherited, wide, children }: FieldProps) {
  const schema = findSchema(useWard().schemas[object.kind], path);
  if (!schema) return null;
  const [label = path, hint] = translateField(`${object.kind}.${path}`) ?? [path, schema.description];
  const multiline = (schema.maxLength ?? 0) > multilineThreshold;
  const renderControl = (id: string) => {
    const props = { id, object, path, schema };
    if (schema.type === "boolean") return <Toggle {...props} />;
    if (schema.enum) return <Select {...props} />;
    if (schema.items?.enum) return <CheckboxGroup {...props} />;
    return (
      <>
        <span className="w-hint">{formatBounds(schema)}</span>
        <TextControl {...props} multiline={multiline} placeholder={placeholder} inherited={inherited} />
      </>
    );
  };
  return (
    <Row label={label} hint={hint} wide={wide || multiline || (schema.items?.enum?.length ?? 0) > 3}>
      {children ?? renderControl}
    </Row>
  );
}

interface ControlProps {
  id: string;
  object: Resource;
  path: string;
  schema: Schema;
}

function Toggle({ id, object, path }: ControlProps) {
  return (
    <Switch
      id={id}
      on={getSpecValue(object, path) === true}
      onChange={(on) => editObject(object, buildValueChange(object, path, on))}
    />
  );
}

function Select({ id, object, path, schema }: ControlProps) {
  const value = String(getSpecValue(object, path) ?? schema.default ?? "");
  return (
    <OptionSelect
      id={id}
      value={value}
      options={schema.enum ?? []}
      onSelect={(option) => editObject(object, buildValueChange(object, path, option))}
    />
  );
}

function CheckboxGroup({ id, object, path, schema }: ControlProps) {
  const selected = (getSpecValue(object, path) ?? []) as string[];
  return (
    <fieldset className="w-checks" aria-labelledby={`${id}label`}>
      {schema.items?.enum?.map((option) => (
        <label key={option}>
          <input
            type="checkbox"
            checked={selected.includes(option)}
            onChange={(event) => editObject(object, buildListChange(path, option, event.target.checked))}
          />
          {translateValue(option)}
        </label>
      ))}
    </fieldset>
  );
}
