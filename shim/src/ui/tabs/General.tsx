import { useAgentModels } from "../calls.ts";
import { Section } from "../components/basics.tsx";
import { Field } from "../components/Field.tsx";
import { ModelSelect } from "../components/ModelSelect.tsx";
import { ObjectActions, OwnerBanner } from "../components/objects.tsx";
import { listLeafPaths } from "../components/schema.ts";
import { fieldTranslations } from "../i18n/fields.ts";
import { t, translateField } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { Council } from "../types.ts";
import { getSpecValue } from "../writes.ts";

const labelKeys = Object.keys(fieldTranslations);

/** Sorts `paths` in the order of fieldTranslations, since schemas are alphabetical. Unlabelled fields come last. */
function sortByLabelOrder(paths: string[]): string[] {
  const getRank = (path: string) => labelKeys.indexOf(`Council.${path}`) + 1 || labelKeys.length + 1;
  return paths.toSorted((a, b) => getRank(a) - getRank(b));
}

/** All Council fields except `memory`, which has its own tab. */
export function General() {
  const { objects, schemas } = useWard();
  const agentModels = useAgentModels();
  const [council] = objects.Council;
  if (!council) return null;
  const fields = schemas.Council?.properties ?? {};
  const names = sortByLabelOrder(Object.keys(fields)).filter((name) => name !== "memory");
  const renderModelSelect = (id: string) => (
    <ModelSelect
      id={id}
      object={council}
      path="defaultModel"
      emptyLabel={t("sessionModel")}
      agentModels={agentModels}
    />
  );
  return (
    <>
      <OwnerBanner object={council} />
      <div>
        {names
          .filter((name) => !fields[name]?.properties)
          .map((name) => (
            <Field key={name} object={council} path={name}>
              {name === "defaultModel" ? renderModelSelect : undefined}
            </Field>
          ))}
      </div>
      {names
        .filter((name) => fields[name]?.properties)
        .map((name) => (
          <PolicyGroup key={name} council={council} group={name} />
        ))}
      <ObjectActions object={council} />
    </>
  );
}

export function PolicyGroup({ council, group }: { council: Council; group: string }) {
  const schema = useWard().schemas.Council?.properties?.[group];
  const [title = group, hint] = translateField(`Council.${group}`) ?? [];
  const paths = sortByLabelOrder(listLeafPaths(schema, group));
  // A field is hidden while its sibling `enabled` field is false.
  const isApplicable = (path: string) => {
    const toggle = path.replace(/[^.]+$/, "enabled");
    return path === toggle || !paths.includes(toggle) || getSpecValue(council, toggle) === true;
  };
  return (
    <Section title={title} hint={hint}>
      <div>
        {paths.filter(isApplicable).map((path) => (
          <Field key={path} object={council} path={path} />
        ))}
      </div>
    </Section>
  );
}
