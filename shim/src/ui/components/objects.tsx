// Components that all resource kinds share.

import { type ReactNode, useState } from "react";
import { callBackend } from "../calls.ts";
import { localizeMessage, t } from "../i18n/index.ts";
import { Failure } from "../transport.ts";
import type { Resource } from "../types.ts";
import { buildValueChange, deleteObject, editObject, noticeStore } from "../writes.ts";
import { Banner, Button, ConfirmButton, Dot, Prose, Switch, Tag, type Tone } from "./basics.tsx";

export function OwnerTag({ object: { owner } }: { object: Resource }) {
  return (
    owner && (
      <Tag tone="info" title={t("owned", owner)}>
        {owner}
      </Tag>
    )
  );
}

export function OwnerBanner({ object: { owner } }: { object: Resource }) {
  return owner && <Banner text={t("owned", owner)} />;
}

/** Copies the manifest, and shows it instead where the browser has no clipboard, as on a remote page without TLS. */
export function ObjectActions({ object, children }: { object: Resource; children?: ReactNode }) {
  const [visibleYaml, setVisibleYaml] = useState("");
  const copy = async () => {
    let yaml = "";
    try {
      yaml = await callBackend<string>("yaml", { kind: object.kind, name: object.name });
      await navigator.clipboard.writeText(yaml);
      noticeStore.set(t("copied"));
    } catch (error) {
      if (yaml) setVisibleYaml(yaml);
      else noticeStore.set(Failure.from(error));
    }
  };
  return (
    <>
      <div className="w-line w-end w-actions">
        <Button onClick={copy}>{t("copyYaml")}</Button>
        {children}
      </div>
      {visibleYaml && <pre className="w-select">{visibleYaml}</pre>}
    </>
  );
}

/** Tracks which cards of a list are expanded. All start collapsed. */
export function useExpandedCards() {
  const [expanded, setExpanded] = useState<string[]>([]);
  const expand = (name: string | undefined) => name && setExpanded((names) => [...names, name]);
  const getCardProps = (name: string) => {
    const open = expanded.includes(name);
    return { open, onToggle: () => (open ? setExpanded(expanded.filter((other) => other !== name)) : expand(name)) };
  };
  return { expand, getCardProps };
}

/** The switch of anything that can be suspended. */
function SuspendSwitch({ object }: { object: Resource<{ suspend?: boolean }> }) {
  const setEnabled = (on: boolean) => editObject(object, buildValueChange(object, "suspend", on ? undefined : true));
  return <Switch label={t("isOn", object.name)} on={!object.spec.suspend} onChange={setEnabled} />;
}

interface CardProps {
  object: Resource<{ suspend?: boolean }>;
  open: boolean;
  onToggle(): void;
  /** Overrides the tone that is derived from the Ready condition. */
  tone?: Tone;
  summary: (string | false | undefined)[];
  children: ReactNode;
}

/** A resource, collapsed to one line unless `open` is set. */
export function Card({ object, open, onToggle, tone, summary, children }: CardProps) {
  const ready = object.spec.suspend ? undefined : object.status.conditions?.find(({ type }) => type === "Ready");
  // An object can be Ready and still do nothing, as an advisor that has halted in a session.
  const problem = ready?.reason !== "Available" && ready?.message;
  return (
    <article className="w-card" aria-label={object.name}>
      <header className="w-line">
        <button type="button" className="w-fold w-line w-grow" aria-expanded={open} onClick={onToggle}>
          <Dot tone={tone ?? (!ready ? "idle" : problem ? "warn" : "good")} />
          <strong>{object.name}</strong>
          <span className="w-hint w-clip w-grow">{summary.filter(Boolean).join(" · ")}</span>
          <OwnerTag object={object} />
        </button>
        <SuspendSwitch object={object} />
      </header>
      {problem && (
        <p className="w-cause">
          <Prose text={localizeMessage(problem, object.status.messageCodes)} />
        </p>
      )}
      {open && (
        <div className="w-body">
          <OwnerBanner object={object} />
          {children}
          <ObjectActions object={object}>
            <ConfirmButton label={t("remove")} confirm={t("confirmRemove")} onConfirm={() => deleteObject(object)} />
          </ObjectActions>
        </div>
      )}
    </article>
  );
}
