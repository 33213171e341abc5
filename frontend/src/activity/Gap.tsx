import { UnfoldVertical } from "lucide-react";
import type { ReactNode } from "react";

const LOOK = "flex h-6 w-full items-center gap-1.5 bg-canvas px-3 font-sans text-xs text-muted";

/** Says what is left out here. Without `onMore`, no more of it can be shown in this place. */
export function Gap({ onMore, children }: { onMore?: () => void; children: ReactNode }) {
  return onMore ? (
    <button
      type="button"
      onClick={onMore}
      className={`${LOOK} -outline-offset-2 hover:bg-accent-soft hover:text-accent`}
    >
      <UnfoldVertical className="size-3" />
      {children}
    </button>
  ) : (
    <span className={LOOK}>{children} not shown here</span>
  );
}
