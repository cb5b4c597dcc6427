import { useDeferredValue, useId, useState } from "react";
import { useCall } from "../calls.ts";
import { Button, ConfirmButton, OptionSelect, Section, Tag } from "../components/basics.tsx";
import { formatTimeOrDate, getBaseName } from "../format.ts";
import { t, translateFailure } from "../i18n/index.ts";
import { useWard } from "../live.ts";
import type { Lesson, StoredLesson } from "../types.ts";
import { buildValueChange, editObject } from "../writes.ts";
import { defaultEngine } from "./Engines.tsx";

function LessonText({ text, tags, details }: { text: string; tags?: string[]; details: (string | undefined)[] }) {
  return (
    <div className="w-grow">
      <p className="w-text">{text}</p>
      <p className="w-line w-wrap w-hint">
        {[...new Set(tags)].map((tag) => (
          <Tag key={tag}>{tag}</Tag>
        ))}
        {details.filter(Boolean).join(" · ")}
      </p>
    </div>
  );
}

export function PendingLessons() {
  const { Lesson: lessons, Workspace: workspaces } = useWard().objects;
  // The edit includes the displayed text, so it fails if the text changed after the user read it.
  const setDecision = (lesson: Lesson, decision: string) =>
    editObject(
      lesson,
      buildValueChange(lesson, "decision", decision),
      buildValueChange(lesson, "text", lesson.spec.text),
    );
  return (
    <Section title={t("pendingLessons")} hint={lessons.length === 0 ? t("nonePending") : undefined}>
      {lessons.map((lesson) => {
        const { text, tags, scope, advisor, engines = [defaultEngine] } = lesson.spec;
        const directory = workspaces.find(({ name }) => name === scope.workspace)?.spec.path;
        return (
          <article key={lesson.name} className="w-card w-line w-padded" aria-label={lesson.name}>
            <LessonText
              text={text}
              tags={tags}
              details={[
                advisor,
                directory ? getBaseName(directory) : (scope.remote ?? scope.workspace),
                t("storesIn", engines.join(", ")),
              ]}
            />
            <Button
              variant="quiet"
              onClick={() => editObject(lesson, buildValueChange(lesson, "decision", "discarded"))}
            >
              {t("discard")}
            </Button>
            <Button variant="primary" onClick={() => setDecision(lesson, "approved")}>
              {t("approve")}
            </Button>
          </article>
        );
      })}
    </Section>
  );
}

export function StoredLessons() {
  const workspaces = useWard().objects.Workspace;
  const id = useId();
  const [selected, setSelected] = useState("");
  const [query, setQuery] = useState("");
  const deferredQuery = useDeferredValue(query);
  const paths = new Map(workspaces.map(({ name, spec }) => [name, spec.path]));
  const workspace = paths.has(selected) ? selected : workspaces[0]?.name;
  return (
    <Section title={t("storedLessons")} hint={workspace ? undefined : t("noWorkspaces")}>
      {workspace && (
        <>
          <div className="w-line">
            <label htmlFor={id} className="w-hint">
              {t("workspace")}
            </label>
            <OptionSelect
              id={id}
              value={workspace}
              options={[...paths.keys()]}
              text={(name) => getBaseName(paths.get(name) ?? name)}
              onSelect={setSelected}
            />
            <input
              type="search"
              className="w-grow"
              aria-label={t("search")}
              placeholder={t("search")}
              value={query}
              onChange={(event) => setQuery(event.target.value)}
            />
          </div>
          <SearchResults workspace={workspace} query={deferredQuery} />
        </>
      )}
    </Section>
  );
}

async function forgetLessons(lessons: string[]): Promise<void> {
  for (const name of lessons)
    if (!(await editObject({ kind: "Lesson", name }, { path: "decision", was: "approved", value: "forgotten" })))
      return;
}

function SearchResults(search: { workspace: string; query: string }) {
  const { value, failure } = useCall<StoredLesson[]>("lessons", search, useWard().lessonsVersion);
  if (failure) return <p className="w-problem">{translateFailure(failure)}</p>;
  if (!value?.length)
    return <p className="w-hint">{t(!value ? "loading" : search.query ? "noMatch" : "noneStored")}</p>;
  return (
    <ul>
      {value.map(({ engine, id, text, tags, advisor, time, objects }) => (
        <li key={`${engine} ${id} ${text}`} className="w-row">
          <LessonText text={text} tags={tags} details={[engine, advisor, time && formatTimeOrDate(time)]} />
          {objects ? (
            <ConfirmButton
              variant="quiet"
              label={t("forget")}
              confirm={t("confirmForget")}
              onConfirm={() => forgetLessons(objects)}
            />
          ) : (
            <span className="w-hint">{t("forgetManually", engine)}</span>
          )}
        </li>
      ))}
    </ul>
  );
}
