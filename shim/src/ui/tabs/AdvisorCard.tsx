import { OptionSelect } from "../components/basics.tsx";
import { Field } from "../components/Field.tsx";
import { ModelSelect, matchesAgentModel } from "../components/ModelSelect.tsx";
import { NameForm } from "../components/NameForm.tsx";
import { Card } from "../components/objects.tsx";
import { Popover } from "../components/Popover.tsx";
import { t, translateValue } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { AgentModel } from "../transport.ts";
import type { Advisor } from "../types.ts";
import { buildValueChange, editObject, getSpecValue, renameAdvisor } from "../writes.ts";
import { EngineChoice } from "./Engines.tsx";
import { Skills } from "./Skills.tsx";

const advancedFields = ["maxSeverity", "activation", "disabledWorkspaces", "remotes"];
const evaluatorFields = ["evaluator.evaluateOn", "evaluator.promptTemplate"];

interface Props {
  advisor: Advisor;
  agentModels: AgentModel[];
  open: boolean;
  onToggle(): void;
  onRenamed(name: string): void;
}

export function AdvisorCard({ advisor, agentModels, open, onToggle, onRenamed }: Props) {
  const { spec, status } = advisor;
  const preset = useWard().presets.find(({ id }) => id === spec.preset);
  const summary = [
    preset?.title,
    translateValue(status.model ?? ""),
    spec.mode !== "advise" && translateValue(spec.mode ?? ""),
  ];
  const renderField = (path: string) => <Field key={path} object={advisor} path={path} />;
  const rename = (name: string) => {
    onRenamed(name);
    if (name !== advisor.name) void renameAdvisor(advisor.name, name);
  };
  return (
    <Card object={advisor} open={open} onToggle={onToggle} summary={summary}>
      <div className="w-row">
        <span className="w-grow">{t("name")}</span>
        {advisor.name}
        <Popover label={t("rename")} className="w-button w-plain">
          {(close) => (
            <NameForm
              action={t("rename")}
              onName={(name) => {
                close();
                rename(name);
              }}
            />
          )}
        </Popover>
      </div>
      <Field object={advisor} path="model">
        {(id) => (
          <ModelSelect id={id} object={advisor} path="model" emptyLabel={t("defaultModel")} agentModels={agentModels} />
        )}
      </Field>
      <EffortField advisor={advisor} agentModels={agentModels} />
      {renderField("maxTurns")}
      <Field object={advisor} path="instructions" inherited={preset?.instructions.replaceAll("\n", " ")} />
      {renderField("workspaces")}
      <Skills advisor={advisor} preset={preset} />
      {renderField("skillDelivery")}
      <EngineChoice advisor={advisor} />
      <details className="w-more">
        <summary>{t("moreSettings")}</summary>
        <ModeField advisor={advisor} />
        {[...(spec.mode === "evaluate" ? evaluatorFields : []), ...advancedFields].map(renderField)}
      </details>
    </Card>
  );
}

/** A select of the efforts that DSH reports for the model, or a text input if DSH does not list the model. */
function EffortField({ advisor, agentModels }: Pick<Props, "advisor" | "agentModels">) {
  const path = "reasoningEffort";
  const model = useWard().objects.Model.find(({ name }) => name === advisor.status.model);
  const efforts = model && agentModels.find((agentModel) => matchesAgentModel(model, agentModel))?.efforts;
  if (!efforts) return <Field object={advisor} path={path} placeholder={t("defaultModel")} />;
  const selected = String(getSpecValue(advisor, path) ?? "");
  return (
    <Field object={advisor} path={path}>
      {(id) => (
        <OptionSelect
          id={id}
          value={selected}
          options={[...new Set(["", ...efforts, selected])]}
          text={(effort) => effort || t("defaultModel")}
          onSelect={(effort) => editObject(advisor, buildValueChange(advisor, path, effort || undefined))}
        />
      )}
    </Field>
  );
}

/** The API accepts `evaluator` only in the evaluate mode, so changing the mode clears it. */
function ModeField({ advisor }: { advisor: Advisor }) {
  const modes = useWard().schemas.Advisor?.properties?.mode?.enum;
  const selectMode = (mode: string) =>
    editObject(advisor, buildValueChange(advisor, "mode", mode), buildValueChange(advisor, "evaluator", undefined));
  return (
    <Field object={advisor} path="mode">
      {(id) => <OptionSelect id={id} value={advisor.spec.mode ?? ""} options={modes ?? []} onSelect={selectMode} />}
    </Field>
  );
}
