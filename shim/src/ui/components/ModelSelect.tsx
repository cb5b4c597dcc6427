import { slugify } from "../format.ts";
import { t } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { AgentModel } from "../transport.ts";
import type { Model, Resource } from "../types.ts";
import { buildValueChange, createObject, editObject, getSpecValue } from "../writes.ts";

export function matchesAgentModel({ spec }: Model, agentModels: AgentModel): boolean {
  return spec.provider === "agent" && spec.route === agentModels.route && spec.model === agentModels.id;
}

interface Props {
  id: string;
  object: Resource;
  path: string;
  /** The label of the empty option. */
  emptyLabel: string;
  agentModels: AgentModel[];
}

/** Selects one of Ward's Models or DSH's models. Selecting a DSH model for the first time creates a Model for it. */
export function ModelSelect({ id, object, path, emptyLabel, agentModels }: Props) {
  const models = useWard().objects.Model;
  const selected = String(getSpecValue(object, path) ?? "");
  // No Model's name has a slash.
  const getOptionKey = (agentModel: AgentModel) =>
    models.find((model) => matchesAgentModel(model, agentModel))?.name ?? `${agentModel.route}/${agentModel.id}`;
  const keys = agentModels.map(getOptionKey);
  const wardModelNames = [...new Set([...models.map(({ name }) => name), selected])].filter(
    (name) => name && !keys.includes(name),
  );

  const selectModel = async (key: string) => {
    const undeclared = key.includes("/") ? agentModels[keys.indexOf(key)] : undefined;
    const name = undeclared
      ? await createObject("Model", slugify(`dsh ${undeclared.id}`), {
          provider: "agent",
          route: undeclared.route,
          model: undeclared.id,
        })
      : key;
    if (name !== undefined) await editObject(object, buildValueChange(object, path, name || undefined));
  };
  return (
    <select id={id} value={selected} onChange={(event) => selectModel(event.target.value)}>
      <option value="">{emptyLabel}</option>
      {wardModelNames.length > 0 && (
        <optgroup label={t("wardModels")}>
          {wardModelNames.map((name) => (
            <option key={name}>{name}</option>
          ))}
        </optgroup>
      )}
      {[...Map.groupBy(agentModels, ({ routeName }) => routeName)].map(([routeName, group]) => (
        <optgroup key={routeName} label={routeName}>
          {group.map((agentModel) => (
            <option key={agentModel.id} value={getOptionKey(agentModel)}>
              {agentModel.name}
            </option>
          ))}
        </optgroup>
      ))}
    </select>
  );
}
