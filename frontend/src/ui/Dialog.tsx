import { Dialog as Base } from "@base-ui/react/dialog";
import type { ReactNode } from "react";

type Props = { title: string; description: string; onClose: () => void; children: ReactNode };

/** A modal dialog, open for as long as it is mounted. */
export function Dialog({ title, description, onClose, children }: Props) {
  return (
    <Base.Root open onOpenChange={onClose} disablePointerDismissal>
      <Base.Portal>
        <Base.Backdrop className="fixed inset-0 z-30 bg-[#000]/50" />
        <Base.Popup className="popup fixed top-[max(1rem,25dvh-6rem)] left-1/2 z-30 max-h-[calc(100dvh-1rem-max(1rem,25dvh-6rem))] overflow-y-auto w-[min(30rem,calc(100vw-2rem))] -translate-x-1/2 p-5 pb-0">
          <Base.Title className="text-base font-semibold">{title}</Base.Title>
          <Base.Description className="mt-1 mb-4 text-muted wrap-anywhere">{description}</Base.Description>
          {children}
        </Base.Popup>
      </Base.Portal>
    </Base.Root>
  );
}

export function Field({ label, children }: { label: string; children: ReactNode }) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the control is the child
    <label className="flex flex-col gap-1">
      <span className="font-medium">{label}</span>
      {children}
    </label>
  );
}

export function DialogButtons({ children }: { children: ReactNode }) {
  return <div className="sticky bottom-0 mt-2 flex flex-wrap justify-end gap-2 bg-surface pt-3 pb-5">{children}</div>;
}
