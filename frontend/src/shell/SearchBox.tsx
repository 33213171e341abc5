import { Search } from "lucide-react";
import { useEffect, useRef } from "react";
import { href } from "@/lib/url";
import { holdSearch } from "@/list/held";
import { useGo } from "@/ui/Link";

// `target` would name only the host of an editor in a shadow root.
const isTyping = (event: Event) =>
  event.composedPath().some((node) => node instanceof Element && node.matches("input, textarea, select, :read-write"));

/** Searches calls, prompts and replies. "/" reaches it from anywhere. */
export function SearchBox() {
  const input = useRef<HTMLInputElement>(null);
  const navigate = useGo();
  useEffect(() => {
    const listening = new AbortController();
    const reach = (event: KeyboardEvent) => {
      if (event.key !== "/" || isTyping(event)) return;
      event.preventDefault();
      input.current?.select();
    };
    addEventListener("keydown", reach, listening);
    return () => listening.abort();
  }, []);

  return (
    <form
      className="control field shrink-0"
      onSubmit={(event) => {
        event.preventDefault();
        navigate(href("/tool-calls", holdSearch(input.current?.value.trim() ?? "")));
      }}
    >
      <Search className="text-muted" />
      <input
        ref={input}
        aria-label="Find anywhere"
        placeholder="Find anywhere"
        autoComplete="off"
        className="min-w-0 flex-1 outline-none"
      />
      <kbd className="rounded border px-1.5 font-sans text-xs text-muted">/</kbd>
    </form>
  );
}
