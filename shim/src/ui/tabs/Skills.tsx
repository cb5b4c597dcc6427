import { Button } from "../components/basics.tsx";
import { Row } from "../components/Field.tsx";
import { Picker } from "../components/Picker.tsx";
import { t } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { Advisor, Preset } from "../types.ts";
import { buildListChange, buildValueChange, editObject } from "../writes.ts";

export function Skills({ advisor, preset }: { advisor: Advisor; preset?: Preset }) {
  const builtIn = useWard().skills;
  const explicitSkills = advisor.spec.skills;
  const skills = explicitSkills ?? preset?.skills ?? [];
  // The first change copies the preset's skills into the advisor's spec.
  const setSkill = (id: string, present: boolean) =>
    editObject(
      advisor,
      explicitSkills
        ? buildListChange("skills", id, present)
        : buildValueChange(advisor, "skills", present ? [...skills, id] : skills.filter((other) => other !== id)),
    );
  const choices = Object.entries(builtIn)
    .filter(([id]) => !skills.includes(id))
    .map(([id, description]) => ({ id, label: id, description }));
  return (
    <Row label={t("skills")} wide>
      {() => (
        <>
          <ul className="w-chips">
            {skills.map((id) => (
              <li key={id} className={builtIn[id] ? "" : "w-unknown"} title={builtIn[id] ?? t("unknownSkill")}>
                {id}
                <button type="button" aria-label={t("removeItem", id)} onClick={() => setSkill(id, false)}>
                  ×
                </button>
              </li>
            ))}
            {advisor.spec.customSkills?.map(({ name, description }) => (
              <li key={`own ${name}`} title={description}>
                {name}
              </li>
            ))}
          </ul>
          <div className="w-line">
            <Picker label={t("addSkill")} choices={choices} onPick={(id) => setSkill(id, true)} />
            {preset && explicitSkills && (
              <Button
                variant="quiet"
                onClick={() => editObject(advisor, buildValueChange(advisor, "skills", undefined))}
              >
                {t("resetSkills")}
              </Button>
            )}
          </div>
        </>
      )}
    </Row>
  );
}
