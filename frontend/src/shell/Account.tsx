import { LogOut, Moon, Sun } from "lucide-react";
import type { Theme } from "@/lib/theme";
import { Button } from "@/ui/Button";
import { useViewer } from "./viewer";

export function Account({ theme, switchTheme }: { theme: Theme; switchTheme: () => void }) {
  const viewer = useViewer();
  const switchLabel = `Switch to the ${theme === "dark" ? "light" : "dark"} theme`;
  return (
    <div className="flex h-12 items-center border-t pt-3 pl-2">
      <div className="min-w-0 flex-1 *:truncate">
        <p className="font-medium" title={viewer?.user}>
          {viewer?.user}
        </p>
        <p className="text-xs text-muted" title="Role">
          {viewer?.role.toLowerCase()}
        </p>
      </div>
      <Button variant="quiet" className="px-2" aria-label={switchLabel} title={switchLabel} onClick={switchTheme}>
        {theme === "dark" ? <Sun /> : <Moon />}
      </Button>
      <form method="post" action="/auth/sign-out">
        <Button type="submit" variant="quiet" className="px-2" aria-label="Sign out" title="Sign out">
          <LogOut />
        </Button>
      </form>
    </div>
  );
}
