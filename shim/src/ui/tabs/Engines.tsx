import { useState } from "react";
import { Button, Dot, Section, type Tone } from "../components/basics.tsx";
import { Field } from "../components/Field.tsx";
import { Card, useExpandedCards } from "../components/objects.tsx";
import { findSchema } from "../components/schema.ts";
import { t, translateField, translateValue } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { Advisor, Engine } from "../types.ts";
import { buildListChange, createObject, editObject } from "../writes.ts";
import { EngineForm } from "./EngineForm.tsx";

/** The engine that needs no object. */
export const defaultEngine = "markdown";

const tones: Record<string, Tone> = { Available: "good", NeedsSetup: "warn" };

export function Engines() {
  const { objects, schemas } = useWard();
  const engines = objects.MemoryEngine;
  const { expand, getCardProps } = useExpandedCards();
  const [adding, setAdding] = useState(false);
  const unused = (findSchema(schemas.MemoryEngine, "mcp.preset")?.enum ?? []).filter((preset) =>
    engines.every(({ spec }) => spec.mcp?.preset !== preset),
  );
  const rescan = async () => {
    for (const engine of engines) if (!(await editObject(engine, { path: "rescan", token: true }))) return;
  };
  return (
    <Section
      title={t("engines")}
      actions={
        engines.length > 0 && (
          <Button variant="quiet" onClick={rescan}>
            {t("rescan")}
          </Button>
        )
      }
    >
      {!engines.some(({ name }) => name === defaultEngine) && (
        <div className="w-card w-line w-padded">
          <Dot tone="good" />
          <strong>{defaultEngine}</strong>
          <span className="w-hint">{t("builtInEngine")}</span>
        </div>
      )}
      {engines.map((engine) => (
        <EngineCard key={engine.name} engine={engine} {...getCardProps(engine.name)} />
      ))}
      {unused.length > 0 && (
        <ul className="w-card w-offers">
          {unused.map((preset) => (
            <li key={preset} className="w-line">
              <Dot tone="idle" />
              <span>{preset}</span>
              <span className="w-hint w-clip w-grow">{translateField(`MemoryEngine.mcp.preset.${preset}`)?.[0]}</span>
              <Button
                variant="quiet"
                label={t("addItem", preset)}
                onClick={async () => expand(await createObject("MemoryEngine", preset, { mcp: { preset } }))}
              >
                {t("add")}
              </Button>
            </li>
          ))}
        </ul>
      )}
      <div>
        <Button onClick={() => setAdding(!adding)}>{t(adding ? "cancel" : "addEngine")}</Button>
      </div>
      {adding && <EngineForm onDone={() => setAdding(false)} />}
    </Section>
  );
}

function EngineCard({ engine, ...cardProps }: { engine: Engine; open: boolean; onToggle(): void }) {
  const { spec, status } = engine;
  const kind = spec.mcp ? "MCP" : spec.qdrant ? "Qdrant" : "Markdown";
  const address = spec.mcp?.command
    ? "mcp.command"
    : spec.mcp
      ? "mcp.url"
      : spec.qdrant
        ? "qdrant.address"
        : "markdown.file";
  return (
    <Card
      object={engine}
      {...cardProps}
      tone={tones[status.state ?? ""] ?? "idle"}
      summary={[translateValue(status.state ?? ""), kind, spec.readOnly && translateValue("read-only")]}
    >
      <Field object={engine} path={address} />
      {spec.mcp?.command && <Field object={engine} path="mcp.dir" />}
      {spec.mcp &&
        !spec.mcp.preset &&
        ["recall", "store", "forget"].map((call) => <Field key={call} object={engine} path={`mcp.${call}.tool`} />)}
      <Field object={engine} path="readOnly" />
    </Card>
  );
}

/** The engines that an advisor uses. One that is not available is greyed, but can still be chosen. */
export function EngineChoice({ advisor }: { advisor: Advisor }) {
  const engines = useWard().objects.MemoryEngine;
  const selected = advisor.spec.memoryEngines ?? [];
  const getEngineState = (name: string) =>
    engines.find((engine) => engine.name === name)?.status.state ??
    (name === defaultEngine ? "Available" : "Unavailable");
  return (
    <Field object={advisor} path="memoryEngines" wide>
      {(id) => (
        <fieldset className="w-checks" aria-labelledby={`${id}label`}>
          {[...new Set([defaultEngine, ...engines.map(({ name }) => name), ...selected])].map((name) => (
            <label
              key={name}
              className={getEngineState(name) === "Available" ? "" : "w-faint"}
              title={translateValue(getEngineState(name))}
            >
              <input
                type="checkbox"
                checked={selected.includes(name)}
                onChange={(event) => editObject(advisor, buildListChange("memoryEngines", name, event.target.checked))}
              />
              {name}
            </label>
          ))}
        </fieldset>
      )}
    </Field>
  );
}
