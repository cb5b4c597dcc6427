import { type ReactNode, useEffect, useRef, useState } from "react";

interface Props {
  label: ReactNode;
  className: string;
  children(close: () => void): ReactNode;
}

/** A button with a panel below it, which closes on Escape, or when a click or the focus goes elsewhere. */
export function Popover({ label, className, children }: Props) {
  const [open, setOpen] = useState(false);
  const anchor = useRef<HTMLDivElement>(null);
  const trigger = useRef<HTMLButtonElement>(null);
  const close = () => {
    setOpen(false);
    trigger.current?.focus();
  };
  useEffect(() => {
    if (!open) return;
    const controller = new AbortController();
    const options = { signal: controller.signal, capture: true };
    const closeIfOutside = ({ target }: Event) => anchor.current?.contains(target as Node) || setOpen(false);
    const onEscape = (event: KeyboardEvent) => {
      if (event.key !== "Escape") return;
      event.stopPropagation(); // or DSH's settings would close too
      setOpen(false);
      trigger.current?.focus();
    };
    window.addEventListener("pointerdown", closeIfOutside, options);
    window.addEventListener("focusin", closeIfOutside, options);
    window.addEventListener("keydown", onEscape, options);
    return () => controller.abort();
  }, [open]);
  return (
    <div className="w-anchor" ref={anchor}>
      <button type="button" ref={trigger} className={className} aria-expanded={open} onClick={() => setOpen(!open)}>
        {label}
      </button>
      {open && <div className="w-popover">{children(close)}</div>}
    </div>
  );
}
