import { useAgentModels } from "../calls.ts";
import { Empty } from "../components/basics.tsx";
import { NameForm } from "../components/NameForm.tsx";
import { useExpandedCards } from "../components/objects.tsx";
import { Picker } from "../components/Picker.tsx";
import { Popover } from "../components/Popover.tsx";
import { t } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import { createObject } from "../writes.ts";
import { AdvisorCard } from "./AdvisorCard.tsx";
import { ModelHelp } from "./ModelHelp.tsx";

export function Advisors() {
  const advisors = useWard().objects.Advisor;
  const agentModels = useAgentModels();
  const { expand, getCardProps } = useExpandedCards();
  const addAdvisor = async (name: string, spec: object) => expand(await createObject("Advisor", name, spec));
  return (
    <>
      <div className="w-line">
        <PresetPicker label={t("addPreset")} variant="primary" onPick={(preset) => addAdvisor(preset, { preset })} />
        <Popover label={t("addAdvisor")} className="w-button w-plain">
          {(close) => (
            <NameForm
              action={t("add")}
              onName={(name) => {
                close();
                void addAdvisor(name, {});
              }}
            />
          )}
        </Popover>
      </div>
      <ModelHelp />
      {advisors.length === 0 && <Empty text={t("noAdvisors")} />}
      <div className="w-cards">
        {advisors.map((advisor) => (
          <AdvisorCard
            key={advisor.name}
            advisor={advisor}
            agentModels={agentModels}
            onRenamed={expand}
            {...getCardProps(advisor.name)}
          />
        ))}
      </div>
    </>
  );
}

export function PresetPicker(props: { label: string; variant?: string; onPick(preset: string): unknown }) {
  const choices = useWard().presets.map(({ id, role, title, description }) => ({
    id,
    label: role,
    subtitle: title,
    description,
  }));
  return <Picker {...props} choices={choices} />;
}
