import { useMutation } from "@tanstack/react-query";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { Button } from "@/ui/Button";
import { Dialog, DialogButtons, Field } from "@/ui/Dialog";
import { Link, useGo } from "@/ui/Link";
import { Notice } from "@/ui/states";

const LookUpQuery = graphql(
  "query LookUpSecrets($value: String!) { lookUpSecrets(value: $value) { fingerprint rule } }",
);

/** The key travels in one request's body. It never reaches the URL, the history or the query cache. */
export function LookUpDialog({ onClose }: { onClose: () => void }) {
  const navigate = useGo();
  const lookUp = useMutation({
    gcTime: 0,
    mutationFn: async (value: string) => (await request(LookUpQuery, { value })).lookUpSecrets,
    onSuccess: ([only, ...others]) => only && !others.length && navigate(`/findings/${only.fingerprint}`),
  });
  return (
    <Dialog
      title="Look up a key"
      description="Finds every place where a leaked key occurred. You can paste several at once. Nothing pasted is stored or logged."
      onClose={onClose}
    >
      <form
        className="space-y-3"
        onSubmit={(event) => {
          event.preventDefault();
          lookUp.mutate(String(new FormData(event.currentTarget).get("key")));
        }}
      >
        <Field label="Key">
          <textarea
            name="key"
            required
            autoComplete="off"
            spellCheck={false}
            onChange={lookUp.reset}
            className="control code h-20 py-1.5 whitespace-pre-wrap"
          />
        </Field>
        {lookUp.error && <Notice tone="bad">{lookUp.error.message}</Notice>}
        <div role="status">
          {lookUp.data?.length === 0 && (
            <Notice>No finding has this key. A key that no scanner recognises leaves no finding.</Notice>
          )}
          {lookUp.data && lookUp.data.length > 1 && (
            <>
              <p>{lookUp.data.length} of these secrets have findings:</p>
              <ul className="mt-1 max-h-48 space-y-1 overflow-y-auto">
                {lookUp.data.map(({ fingerprint, rule }) => (
                  <li key={fingerprint}>
                    <Link to={`/findings/${fingerprint}`} className="link">
                      {rule} <span className="code text-muted">{fingerprint.slice(0, 8)}</span>
                    </Link>
                  </li>
                ))}
              </ul>
            </>
          )}
        </div>
        <DialogButtons>
          <Button onClick={onClose}>Close</Button>
          <Button type="submit" variant="primary" disabled={lookUp.isPending}>
            Look up
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
