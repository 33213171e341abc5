import { useMutation } from "@tanstack/react-query";
import { type ReactNode, useEffect, useRef } from "react";
import { request } from "@/api/client";
import type { Schema } from "@/api/graphql";
import { WORKSPACE } from "@/lib/workspace";
import { Button } from "@/ui/Button";
import { Snippet } from "@/ui/Copy";
import { Dialog, DialogButtons, Field } from "@/ui/Dialog";
import { Notice } from "@/ui/states";
import { Revoke } from "./RevokeDialog";

const ROLES: Record<Schema<"Role">, string> = {
  CLIENT: "Client: records, and reads its own retained results",
  REVIEWER: "Reviewer: reads the workspace",
  ADMIN: "Admin: does everything in the workspace",
};

/** A kind of credential, and how it is made. */
export type Issuing = {
  noun: string;
  description: string;
  afterwards: string;
  role: Schema<"Role">;
  days: [label: string, usual: number];
  moreFields?: ReactNode;
  issue: (
    holder: { user: string; role: Schema<"Role">; days: number },
    form: FormData,
  ) => Promise<{ id: string; secret: string }>;
};

type Props = { kind: Issuing; onChange: () => void; onClose: () => void };

export function IssueDialog({ kind, onChange, onClose }: Props) {
  const isOpen = useRef(true);
  useEffect(() => {
    isOpen.current = true;
    return () => {
      isOpen.current = false;
    };
  }, []);
  const create = useMutation({
    gcTime: 0,
    async mutationFn(form: FormData) {
      const [user, role] = [String(form.get("user")).trim(), form.get("role") as Schema<"Role">];
      const issued = await kind.issue({ user, role, days: Number(form.get("days")) }, form);
      // A request cannot be taken back, so what it made for a dialog that has since closed is revoked.
      if (!isOpen.current) await request(Revoke, { id: issued.id });
      return issued;
    },
    onSettled: onChange,
  });

  if (create.data) {
    return (
      <Dialog title={`${kind.noun} created`} description={kind.afterwards} onClose={onClose}>
        <Snippet what={kind.noun} text={create.data.secret} />
        <DialogButtons>
          <Button variant="primary" onClick={onClose}>
            Done
          </Button>
        </DialogButtons>
      </Dialog>
    );
  }
  const noun = kind.noun.toLowerCase();
  return (
    <Dialog title={`New ${noun}`} description={`For the workspace ${WORKSPACE}. ${kind.description}`} onClose={onClose}>
      <form
        onSubmit={(event) => {
          event.preventDefault();
          create.mutate(new FormData(event.currentTarget));
        }}
      >
        <div className="space-y-3">
          <Field label="User">
            <input name="user" required autoComplete="off" placeholder="dev-1" className="control" />
          </Field>
          {kind.moreFields}
          <Field label="Role">
            <select name="role" defaultValue={kind.role} className="control w-full">
              {Object.entries(ROLES).map(([role, label]) => (
                <option key={role} value={role}>
                  {label}
                </option>
              ))}
            </select>
          </Field>
          <Field label={kind.days[0]}>
            <input name="days" type="number" required min={1} defaultValue={kind.days[1]} className="control" />
          </Field>
          {create.error && <Notice tone="bad">{create.error.message}</Notice>}
        </div>
        <DialogButtons>
          <Button onClick={onClose}>Cancel</Button>
          <Button type="submit" variant="primary" disabled={create.isPending}>
            Create {noun}
          </Button>
        </DialogButtons>
      </form>
    </Dialog>
  );
}
