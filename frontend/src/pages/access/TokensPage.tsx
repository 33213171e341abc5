import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { Field } from "@/ui/Dialog";
import { CredentialPage, Credentials } from "./Credentials";
import type { Issuing } from "./IssueDialog";

const TokensQuery = graphql(
  "query Tokens($user: String, $after: String) { page: tokens(user: $user, after: $after) { ...CredentialPage } }",
  [CredentialPage],
);

const CreateToken = graphql(`
  mutation CreateToken($user: String!, $role: Role!, $days: Int!, $label: String) {
    issued: createToken(user: $user, role: $role, days: $days, label: $label) { id secret: token }
  }
`);

const TOKEN: Issuing = {
  noun: "Token",
  description: "Calls recorded with it are filed under this user.",
  afterwards: "Copy it now. It is not shown again.",
  role: "CLIENT",
  days: ["Days until it expires", 365],
  moreFields: (
    <Field label="Label">
      <input name="label" autoComplete="off" placeholder="What it is for, such as a laptop" className="control" />
    </Field>
  ),
  issue: async (holder, form) => (await request(CreateToken, { ...holder, label: String(form.get("label")) })).issued,
};

export function Component() {
  return (
    <Credentials
      title="Tokens"
      summary="Who may record into this workspace, or read it through the API."
      document={TokensQuery}
      labelHeader="Label"
      issuing={TOKEN}
      ending={{
        verb: "Revoke",
        noun: "token",
        effect: ({ user, label }) => `Whatever ${user} runs with ${label ? `“${label}”` : "it"} loses access.`,
      }}
    />
  );
}
