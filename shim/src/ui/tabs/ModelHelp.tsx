import { hasAgentModels } from "../calls.ts";
import { Prose } from "../components/basics.tsx";
import { Field } from "../components/Field.tsx";
import { ModelSelect } from "../components/ModelSelect.tsx";
import { t } from "../i18n/index.ts";
import { useWard } from "../live.ts";

/**
 * Outside DSH, explains how to set up a Model. The UI cannot create one, because a Model determines where an API key is
 * sent.
 */
export function ModelHelp() {
  const { Model: models, Advisor: advisors, Council: councils } = useWard().objects;
  const [council] = councils;
  if (hasAgentModels() || !council) return null;
  if (models.length === 0)
    return (
      <section className="w-card w-section w-padded" aria-label={t("needModel")}>
        <h3>{t("needModel")}</h3>
        <Prose text={t("noModels")} />
        <pre className="w-select">ward init</pre>
      </section>
    );
  if (!advisors.some(({ status }) => status.model === "(session)")) return null;
  return (
    <section className="w-card w-section w-padded" aria-label={t("needModel")}>
      <Prose text={t("noDefaultModel")} />
      <Field object={council} path="defaultModel">
        {(id) => (
          <ModelSelect id={id} object={council} path="defaultModel" emptyLabel={t("sessionModel")} agentModels={[]} />
        )}
      </Field>
    </section>
  );
}
