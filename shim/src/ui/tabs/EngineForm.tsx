import { type FormEvent, useState } from "react";
import { OptionSelect, Prose } from "../components/basics.tsx";
import { Row } from "../components/Field.tsx";
import { findSchema } from "../components/schema.ts";
import { slugify } from "../format.ts";
import { t, translateField } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import { createObject } from "../writes.ts";

/** Declares an MCP engine for which there is no preset. */
export function EngineForm({ onDone }: { onDone(): void }) {
  const schema = useWard().schemas.MemoryEngine;
  const [transport, setTransport] = useState("stdio");
  const submit = async (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const form = new FormData(event.currentTarget);
    const readField = (name: string) => form.get(name)?.toString().trim() || undefined;
    const buildToolSpec = (name: string) => readField(name) && { tool: readField(name) };
    const mcp = {
      command: readField("command"),
      args: readField("args")?.split(/\s*\n\s*/),
      dir: readField("dir"),
      url: readField("url"),
      recall: buildToolSpec("recall.tool"),
      store: buildToolSpec("store.tool"),
    };
    if (
      await createObject("MemoryEngine", slugify(readField("name") ?? "") || "engine", {
        mcp,
        readOnly: form.has("readOnly"),
      })
    )
      onDone();
  };
  const getLabel = (path: string) => translateField(`MemoryEngine.${path}`)?.[0] ?? path;
  const renderInput = (name: string, required = false, label = getLabel(`mcp.${name}`)) => (
    <Row key={name} label={label}>
      {(id) => (
        <input id={id} name={name} required={required} maxLength={findSchema(schema, `mcp.${name}`)?.maxLength} />
      )}
    </Row>
  );
  return (
    <form className="w-card w-body" aria-label={t("addEngine")} onSubmit={submit}>
      {renderInput("name", true, t("name"))}
      <Row label={t("transport")}>
        {(id) => <OptionSelect id={id} value={transport} options={["stdio", "HTTP"]} onSelect={setTransport} />}
      </Row>
      {transport === "stdio" ? (
        <>
          {renderInput("command", true)}
          <Row label={t("args")}>{(id) => <textarea id={id} name="args" rows={2} />}</Row>
          {renderInput("dir")}
        </>
      ) : (
        renderInput("url", true)
      )}
      {renderInput("recall.tool", true)}
      {renderInput("store.tool")}
      <Row label={getLabel("readOnly")}>{(id) => <input id={id} name="readOnly" type="checkbox" />}</Row>
      <div className="w-line w-actions">
        <p className="w-hint w-grow">{transport === "stdio" && <Prose text={t("allowEngine")} />}</p>
        <button type="submit" className="w-button w-primary">
          {t("add")}
        </button>
      </div>
    </form>
  );
}
