import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";

const ViewerQuery = graphql(`
  query Viewer {
    viewer {
      user role workspace workspaces
      commands { program install urlOption workspaceOption dataDirOption viewerOptions }
    }
  }
`);

/** Who is signed in; undefined until that is known. Another tab may sign in or out while this one is hidden. */
export const useViewer = () =>
  useGraph(ViewerQuery, {}, { staleTime: Infinity, refetchOnWindowFocus: "always" }).data?.viewer;
