import { startTransition, useOptimistic } from "react";
import { useLocation, useNavigate, useSearchParams } from "react-router";

export type Params = Record<string, string | number | boolean | null | undefined>;

/** `base` with `changes` applied. An empty or false value removes its parameter. */
export function withParams(changes: Params, base?: URLSearchParams): URLSearchParams {
  const params = new URLSearchParams(base);
  for (const [name, value] of Object.entries(changes)) {
    if (value == null || value === false || value === "") params.delete(name);
    else params.set(name, String(value));
  }
  return params;
}

export function href(path: string, params: Params = {}): string {
  const query = withParams(params).toString();
  return query ? `${path}?${query}` : path;
}

/** A selection on a detail page. Reload and links keep it; Back leaves the page instead of undoing it. */
export function useSelection(name: string): [string | null, (value: Params[string]) => void] {
  const [params] = useSearchParams();
  const { state } = useLocation();
  const navigate = useNavigate();
  // The address follows a moment later, and the next key must not act on what was selected before.
  const [selected, show] = useOptimistic(params.get(name));
  const select = (value: Params[string]) =>
    startTransition(async () => {
      const next = withParams({ [name]: value }, params);
      show(next.get(name));
      await navigate(`?${next}`, { replace: true, preventScrollReset: true, state });
    });
  return [selected, select];
}

/** Whether `id` is in the set that the parameter `name` holds, and a way to switch that. */
export function useToggled(name: string, id: string): [boolean, () => void] {
  const [selection, select] = useSelection(name);
  const ids = selection?.split(" ") ?? [];
  const isIn = ids.includes(id);
  return [isIn, () => select((isIn ? ids.filter((other) => other !== id) : [...ids, id]).join(" "))];
}
