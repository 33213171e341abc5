import { useMutation } from "@tanstack/react-query";
import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { Button } from "@/ui/Button";
import { Dialog, DialogButtons } from "@/ui/Dialog";
import { Notice } from "@/ui/states";

export const Revoke = graphql("mutation RevokeToken($id: ID!) { revokeToken(id: $id) }");

type Props = { id: string; verb: string; noun: string; effect: string; onChange: () => void; onClose: () => void };

export function RevokeDialog({ id, verb, noun, effect, onChange, onClose }: Props) {
  const revoke = useMutation({ mutationFn: () => request(Revoke, { id }), onSettled: onChange });
  return (
    <Dialog title={`${verb} this ${noun}?`} description={`${effect} This cannot be undone.`} onClose={onClose}>
      {revoke.error && <Notice tone="bad">{revoke.error.message}</Notice>}
      <DialogButtons>
        <Button disabled={revoke.isPending} onClick={onClose}>
          Cancel
        </Button>
        <Button
          variant="danger"
          disabled={revoke.isPending}
          onClick={() => revoke.mutate(undefined, { onSuccess: onClose })}
        >
          {verb} {noun}
        </Button>
      </DialogButtons>
    </Dialog>
  );
}
