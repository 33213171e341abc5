import { FolderGit2, GitBranch } from "lucide-react";
import { Fact } from "@/ui/Card";
import { ProjectName } from "./Project";

type Place = { project: string | null; cwd: string | null; branch: string | null; machine: string | null };

/** Follows a byline. */
export function PlaceLine({ project, branch }: Pick<Place, "project" | "branch">) {
  return (
    <>
      {project && (
        <span className="ml-3 text-ink wrap-anywhere">
          <FolderGit2 className="mr-1 mb-0.5 inline text-muted" />
          <ProjectName name={project} />
        </span>
      )}
      {branch && (
        <span className="ml-3 wrap-anywhere">
          <GitBranch className="mr-1 mb-0.5 inline" />
          {branch}
        </span>
      )}
    </>
  );
}

export function PlaceFacts({ project, cwd, branch, machine }: Place) {
  return (
    <>
      <Fact label="Project" wide>
        {project}
      </Fact>
      {cwd !== project && (
        <Fact label="Working directory" wide>
          {cwd}
        </Fact>
      )}
      <Fact label="Branch" wide>
        {branch}
      </Fact>
      {machine && (
        <Fact label="Machine" wide>
          {machine}
        </Fact>
      )}
    </>
  );
}
