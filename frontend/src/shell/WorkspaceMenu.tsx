import { Menu } from "@base-ui/react/menu";
import { Check, ChevronsUpDown } from "lucide-react";
import { consoleUrl, WORKSPACE } from "@/lib/workspace";
import { useViewer } from "./viewer";

/** Names this tab's workspace, and leads to the others that the browser is signed in to. */
export function WorkspaceMenu() {
  const workspaces = useViewer()?.workspaces ?? [WORKSPACE];
  return (
    <Menu.Root>
      <Menu.Trigger className="control min-w-0 font-medium max-md:flex-1 hover:bg-raised" title="Workspace">
        <span className="sr-only">Workspace: </span>
        <span className="flex-1 truncate text-left">{WORKSPACE}</span>
        <ChevronsUpDown className="text-muted" />
      </Menu.Trigger>
      <Menu.Portal>
        <Menu.Positioner sideOffset={4} align="start" className="z-20">
          <Menu.Popup className="popup w-64">
            {workspaces.map((name) => (
              <Menu.LinkItem key={name} href={consoleUrl(name)} className="option justify-between wrap-anywhere">
                {name}
                {name === WORKSPACE && <Check className="text-accent" />}
              </Menu.LinkItem>
            ))}
            <p className="mt-1 border-t px-2 pt-2 pb-1 text-xs text-muted">
              Each workspace that you sign in to is added here.
            </p>
          </Menu.Popup>
        </Menu.Positioner>
      </Menu.Portal>
    </Menu.Root>
  );
}
