import { useEffect } from "react";

const TAKES_KEYS = "input:not([type=checkbox]), textarea, select, [role=dialog], [role=menu], [role=listbox]";

/** Single keys that work anywhere on the page, but in a field or a popup. */
export function useKeys(actions: Record<string, (event: KeyboardEvent) => unknown>) {
  useEffect(() => {
    const act = (event: KeyboardEvent) => {
      const action = actions[event.key];
      if (!action || event.ctrlKey || event.metaKey || event.altKey) return;
      if (event.target instanceof Element && event.target.closest(TAKES_KEYS)) return;
      event.preventDefault();
      action(event);
    };
    addEventListener("keydown", act);
    return () => removeEventListener("keydown", act);
  });
}
