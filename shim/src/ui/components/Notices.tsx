import { type FormEvent, useEffect, useRef, useState } from "react";
import { pairBrowser } from "../calls.ts";
import { t, translateFailure } from "../i18n/index.ts";
import { restartPolling } from "../live.ts";
import { useStore } from "../store.ts";
import { Failure } from "../transport.ts";
import { noticeStore, pairingStore } from "../writes.ts";
import { Button, Prose, Root } from "./basics.tsx";

const toastDurationMs = 4000;

/** The toast and the pairing dialog. Mounted once. */
export function Notices() {
  const message = useStore(noticeStore);
  const onPairingDone = useStore(pairingStore);
  return (
    <Root className="w-notices">
      {() => (
        <>
          {message && <Toast message={message} />}
          {onPairingDone && <PairingDialog onDone={onPairingDone} />}
        </>
      )}
    </Root>
  );
}

/** A success message closes after toastDurationMs. A failure stays until the user closes it. */
function Toast({ message }: { message: string | Failure }) {
  const toast = useRef<HTMLDivElement>(null);
  useEffect(() => {
    // A popover is drawn above DSH's dialogs. React 18 does not know the attribute.
    toast.current?.setAttribute("popover", "manual");
    toast.current?.showPopover();
    if (message instanceof Failure) return;
    const timer = setTimeout(() => noticeStore.set(undefined), toastDurationMs);
    return () => clearTimeout(timer);
  }, [message]);
  const failed = message instanceof Failure;
  return (
    <div ref={toast} role={failed ? "alert" : "status"} className={`w-toast ${failed ? "w-bad" : ""}`}>
      <Prose text={failed ? translateFailure(message) : message} />
      <Button variant="quiet" onClick={() => noticeStore.set(undefined)}>
        {t("close")}
      </Button>
    </div>
  );
}

function PairingDialog({ onDone }: { onDone(paired: boolean): void }) {
  const dialog = useRef<HTMLDialogElement>(null);
  const [code, setCode] = useState("");
  const [failure, setFailure] = useState<Failure>();
  useEffect(() => dialog.current?.showModal(), []);
  const submit = async (event: FormEvent) => {
    event.preventDefault();
    try {
      await pairBrowser(code);
      restartPolling();
      dialog.current?.close("paired");
    } catch (error) {
      setFailure(Failure.from(error));
    }
  };
  return (
    <dialog
      ref={dialog}
      aria-label={t("pairTitle")}
      onKeyDown={(event) => event.stopPropagation()}
      onClose={(event) => {
        pairingStore.set(undefined);
        onDone(event.currentTarget.returnValue === "paired");
      }}
    >
      <form className="w-stack" onSubmit={submit}>
        <h2>{t("pairTitle")}</h2>
        <Prose text={t("pairHow")} />
        <input
          className="w-code"
          required
          autoComplete="off"
          placeholder="XXXX-XXXX"
          aria-label={t("pairCode")}
          value={code}
          onChange={(event) => setCode(event.target.value)}
        />
        {failure && (
          <p role="alert" className="w-problem">
            <Prose text={translateFailure(failure)} />
          </p>
        )}
        <div className="w-line w-end">
          <Button onClick={() => dialog.current?.close()}>{t("cancel")}</Button>
          <button type="submit" className="w-button w-primary">
            {t("pair")}
          </button>
        </div>
      </form>
    </dialog>
  );
}
