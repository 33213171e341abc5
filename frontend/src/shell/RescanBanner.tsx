import { useQuery } from "@tanstack/react-query";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { formatCount } from "@/lib/format";
import { Notice } from "@/ui/states";
import { Time } from "@/values/Time";

const POLL_MS = 3000;

const RescanQuery = graphql(
  "query Rescan { rescan { finishedAt reached totalRows scannedRows redactedRows unscannedBodies } }",
);

/** Until a rescan has ended, older rows may show secrets, and findings are incomplete. */
export function RescanBanner() {
  const rescan = useQuery({
    queryKey: ["rescan"],
    queryFn: ({ signal }) => request(RescanQuery, {}, signal),
    refetchInterval: ({ state }) => (state.data?.rescan && !state.data.rescan.finishedAt ? POLL_MS : false),
  }).data?.rescan;
  if (!rescan || (rescan.finishedAt && !rescan.unscannedBodies)) return null;

  const { finishedAt, reached, totalRows, scannedRows, redactedRows, unscannedBodies } = rescan;
  return (
    <div className="mx-auto max-w-[110rem] px-4 pt-4 md:px-6">
      <Notice tone="warn">
        {!finishedAt && "The scanner's rules have changed, and stored rows are being scanned again, newest first. "}
        {!finishedAt && reached && totalRows && (
          <>
            Done: {formatCount(scannedRows)} of {formatCount(totalRows)}, back to <Time at={reached} />. Redacted:{" "}
            {formatCount(redactedRows)}.{" "}
          </>
        )}
        {!finishedAt && "Older rows may still show secrets. "}
        {unscannedBodies > 0 &&
          `Bodies that could not be scanned again: ${formatCount(unscannedBodies)}. The server's log names them.`}
      </Notice>
    </div>
  );
}
