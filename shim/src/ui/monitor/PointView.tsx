import { useState } from "react";
import { useCall } from "../calls.ts";
import { Prose, Tag } from "../components/basics.tsx";
import { localizeMessage, t, translateFailure } from "../i18n/index.ts";
import type { Diff, Point, Session } from "../types.ts";

function getDiffLineClass(line: string): string | undefined {
  return /^(@@|--- |\+\+\+ )/.test(line) ? "w-hint" : { "+": "w-added", "-": "w-removed" }[line.charAt(0)];
}

/** A restore point, which expands to the diff from the previous one. */
export function PointView({ session, point, previous }: { session: Session; point: Point; previous?: Point }) {
  const [open, setOpen] = useState(false);
  const id = point.id.slice(0, 12);
  return (
    <details className="w-step w-point" onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary className="w-line">
        <b>{t("point")}</b>
        <span className="w-clip w-grow">
          {id} · {localizeMessage(point.reasonText.text, point.reasonText.codes)}
        </span>
        {point.keptTexts?.map(({ text, codes }) => (
          <Tag key={text}>{localizeMessage(text, codes)}</Tag>
        ))}
      </summary>
      {open && previous && <PointDiff session={session.name} from={previous.id} to={point.id} />}
      <p className="w-hint">
        <Prose text={t("restoreHow", id)} />
      </p>
    </details>
  );
}

function PointDiff(diffArgs: { session: string; from: string; to: string }) {
  const { value, failure } = useCall<Diff>("diff", diffArgs);
  if (failure) return <p className="w-problem">{translateFailure(failure)}</p>;
  if (!value) return <p className="w-hint">{t("loading")}</p>;
  return (
    <>
      <p className="w-hint">{t("changedFiles", (value.changes?.length ?? 0) + (value.unlisted ?? 0))}</p>
      {value.patch && (
        <pre className="w-patch">
          {value.patch
            .trimEnd()
            .split("\n")
            .map((line, i) => (
              // biome-ignore lint/suspicious/noArrayIndexKey: the lines never move
              <span key={i} className={getDiffLineClass(line)}>
                {`${line}\n`}
              </span>
            ))}
        </pre>
      )}
    </>
  );
}
