import { Combobox } from "@base-ui/react/combobox";
import { Check, ChevronDown, FolderGit2, Search } from "lucide-react";
import { useState } from "react";
import { useSearchParams } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { PROJECT, useProject } from "@/lib/project";
import { withParams } from "@/lib/url";
import { shortName } from "@/values/Project";

const ProjectsQuery = graphql("query Projects($search: String) { projects(search: $search, first: 50) { name } }");

const ALL = "";

/** Sets the project in the address, from where each link carries it on. */
export function ProjectPicker() {
  const [params, setParams] = useSearchParams();
  const project = useProject();
  const [search, setSearch] = useState("");
  const [open, setOpen] = useState(false);
  const found = useGraph(ProjectsQuery, { search: search || null }, { keepOld: true, enabled: open }).data?.projects;
  const names = [...(search ? [] : [ALL]), ...(found ?? []).map(({ name }) => name)];
  // A cursor and an open file belong to the project that was chosen.
  const pick = (name: string | null) =>
    setParams(withParams({ [PROJECT]: name, after: null, file: null, in: null }, params));
  return (
    <Combobox.Root
      items={names}
      filter={null}
      value={project ?? ALL}
      onValueChange={pick}
      inputValue={search}
      onInputValueChange={setSearch}
      open={open}
      onOpenChange={setOpen}
      autoHighlight
    >
      <Combobox.Trigger
        aria-label="Project"
        title={project}
        data-set={project}
        className="control field max-w-56 font-medium hover:bg-raised"
      >
        <FolderGit2 className="text-muted" />
        <span className="truncate">{project ? shortName(project) : "All projects"}</span>
        <ChevronDown className="-mr-1 text-muted" />
      </Combobox.Trigger>
      <Combobox.Portal>
        <Combobox.Positioner sideOffset={4} align="end" className="z-20">
          <Combobox.Popup aria-label="Projects" className="popup w-80 max-w-(--available-width)">
            <div className="mb-1 flex h-8 items-center gap-2 border-b px-2">
              <Search className="text-muted" />
              <Combobox.Input
                aria-label="Find a project"
                placeholder="Find a project"
                className="flex-1 outline-none"
              />
            </div>
            <Combobox.Empty className="px-2 py-1.5 text-muted empty:hidden">No project has that name.</Combobox.Empty>
            <Combobox.List className="max-h-80 overflow-y-auto">
              {(name: string) => (
                <Combobox.Item key={name} value={name} className="option">
                  <span className="max-w-2/3 shrink-0 truncate font-medium">{shortName(name) || "All projects"}</span>
                  <span className="flex-1 truncate text-xs text-muted">{name}</span>
                  <Combobox.ItemIndicator>
                    <Check className="text-accent" />
                  </Combobox.ItemIndicator>
                </Combobox.Item>
              )}
            </Combobox.List>
          </Combobox.Popup>
        </Combobox.Positioner>
      </Combobox.Portal>
    </Combobox.Root>
  );
}
