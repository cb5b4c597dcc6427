import { useState } from "react";
import { setActiveInWorkspace } from "../actions.ts";
import { OwnerTag } from "../components/objects.tsx";
import { getBaseName } from "../format.ts";
import { localizeMessage, t } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { Advisor, Workspace } from "../types.ts";
import { buildListChange, buildValueChange, editObject, noticeStore } from "../writes.ts";

/** A matrix with workspaces and patterns as rows, and advisors as columns. */
export function Workspaces() {
  const { Advisor: advisors, Workspace: workspaces } = useWard().objects;
  const [newPattern, setNewPattern] = useState("");
  const patterns = [...new Set(advisors.flatMap(({ spec }) => spec.workspaces ?? []))].sort();
  const renderPatternCells = (pattern: string) =>
    advisors.map((advisor) => <PatternCell key={advisor.name} advisor={advisor} pattern={pattern} />);
  return (
    <>
      <p className="w-hint">{t("matrixHint")}</p>
      <div className="w-matrix">
        <table>
          <thead>
            <tr>
              <th scope="col">{t("workspace")}</th>
              {advisors.map((advisor) => (
                <th scope="col" key={advisor.name}>
                  {advisor.name} <OwnerTag object={advisor} />
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {workspaces.map((workspace) => (
              <WorkspaceRow key={workspace.name} workspace={workspace} advisors={advisors} />
            ))}
            {workspaces.length === 0 && (
              <tr>
                <td colSpan={advisors.length + 1} className="w-hint">
                  {t("noWorkspaces")}
                </td>
              </tr>
            )}
          </tbody>
          <tbody>
            <tr className="w-group">
              <th scope="rowgroup" colSpan={advisors.length + 1}>
                {t("patterns")}
              </th>
            </tr>
            {patterns
              .filter((pattern) => pattern !== newPattern.trim())
              .map((pattern) => (
                <tr key={pattern}>
                  <th scope="row">
                    <code>{pattern}</code>
                  </th>
                  {renderPatternCells(pattern)}
                </tr>
              ))}
            <tr>
              <th scope="row">
                <input
                  aria-label={t("newPattern")}
                  placeholder={t("newPattern")}
                  value={newPattern}
                  onChange={(event) => setNewPattern(event.target.value)}
                />
              </th>
              {renderPatternCells(newPattern.trim())}
            </tr>
          </tbody>
        </table>
      </div>
    </>
  );
}

function WorkspaceRow({ workspace, advisors }: { workspace: Workspace; advisors: Advisor[] }) {
  const { path } = workspace.spec;
  return (
    <tr>
      <th scope="row" title={path}>
        {getBaseName(path)} <span className="w-hint">{workspace.status.git?.branch}</span>{" "}
        <OwnerTag object={workspace} />
        <p className="w-hint w-clip">{path}</p>
      </th>
      {advisors.map((advisor) => {
        const active = workspace.status.advisors?.find(({ name }) => name === advisor.name)?.active ?? false;
        const reason = workspace.placementTexts?.[advisor.name];
        return (
          <td key={advisor.name} title={reason && localizeMessage(reason.text, reason.codes)}>
            <input
              type="checkbox"
              aria-label={t("cell", advisor.name, path)}
              checked={active}
              onChange={() => setActiveInWorkspace(workspace, advisor, !active)}
            />
          </td>
        );
      })}
    </tr>
  );
}

function PatternCell({ advisor, pattern }: { advisor: Advisor; pattern: string }) {
  const { workspaces = [], activation } = advisor.spec;
  const matches = activation !== "manual" && workspaces.includes(pattern);
  const everywhere = activation !== "manual" && workspaces.length === 0 && pattern !== "";
  const toggle = async () => {
    const changed = await editObject(
      advisor,
      buildListChange("workspaces", pattern, !matches),
      buildValueChange(advisor, "activation", "auto"),
    );
    if (changed && matches && workspaces.length === 1) noticeStore.set(t("lastPattern", advisor.name));
  };
  return (
    <td title={everywhere ? t("everywhere") : undefined}>
      <input
        type="checkbox"
        aria-label={t("cell", advisor.name, pattern)}
        ref={(checkbox) => void (checkbox && Object.assign(checkbox, { indeterminate: everywhere }))}
        disabled={pattern === ""}
        checked={matches}
        onChange={toggle}
      />
    </td>
  );
}
