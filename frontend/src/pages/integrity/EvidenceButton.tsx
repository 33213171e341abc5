import { FileCheck } from "lucide-react";
import { useDownload } from "@/list/download";
import { Button } from "@/ui/Button";

export function EvidenceButton({ conversationId }: { conversationId: string }) {
  const { start, isPending, failure } = useDownload();
  const fileName = `evidence-${conversationId}.html`;
  return (
    <>
      <Button
        disabled={isPending}
        title="Save this conversation as one file, with proofs that can be checked offline"
        onClick={() => start({ path: "/api/evidence", form: { conversation: conversationId }, fileName })}
      >
        <FileCheck className="text-muted" />
        {isPending ? "Writing…" : "Evidence"}
      </Button>
      {failure}
    </>
  );
}
