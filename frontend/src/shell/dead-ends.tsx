import { SearchX } from "lucide-react";
import { useRouteError } from "react-router";
import { useGraph } from "@/api/client";
import { graphql } from "@/api/graphql";
import { Link } from "@/ui/Link";
import { Page } from "@/ui/Page";
import { Empty, Failure, Loading } from "@/ui/states";

const StillSignedIn = graphql("query StillSignedIn { viewer { user } }");

export function NoSuchPage() {
  return (
    <Page title="Page not found">
      <Empty icon={SearchX} title="The console has no page at this address">
        <Link to="/" className="link">
          Go to the overview
        </Link>
      </Empty>
    </Page>
  );
}

/**
 * Most often a page's code could not be fetched. If that is because the sign-in has ended, any question to the server
 * leads to its sign-in form. Otherwise the server was upgraded, which a reload mends, or is away.
 */
export function Crashed() {
  const error = useRouteError();
  const probe = useGraph(StillSignedIn, {});
  if (probe.isFetching) return <Loading />;
  const message = error instanceof Error ? error.message : String(error);
  const isMissingCode = /imported module|module script|preload/.test(message);
  const shown = isMissingCode ? "This page's code is gone, most likely as the server was upgraded." : message;
  return (
    <Page title="Something went wrong">
      <Failure error={probe.error ?? new Error(shown)} retry={() => location.reload()} />
    </Page>
  );
}
