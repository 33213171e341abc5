import { request } from "@/api/client";
import { graphql } from "@/api/graphql";
import { CredentialPage, Credentials } from "./Credentials";
import type { Issuing } from "./IssueDialog";

const SignInsQuery = graphql(
  "query SignIns($user: String, $after: String) { page: signIns(user: $user, after: $after) { ...CredentialPage } }",
  [CredentialPage],
);

const Invite = graphql(`
  mutation Invite($user: String!, $role: Role!, $days: Int!) {
    issued: invite(user: $user, role: $role, days: $days) { id secret: url }
  }
`);

const INVITATION: Issuing = {
  noun: "Invitation",
  description: "It is a link that signs one browser in.",
  afterwards: "Send this link to its user alone. It works once, within three days, and is not shown again.",
  role: "REVIEWER",
  days: ["Days that the sign-in lasts", 30],
  issue: async (holder) => (await request(Invite, holder)).issued,
};

export function Component() {
  return (
    <Credentials
      title="Sign-ins"
      summary="The browsers that are signed in to this workspace, and open invitations."
      document={SignInsQuery}
      labelHeader="Signed in by"
      issuing={INVITATION}
      ending={{ verb: "End", noun: "sign-in", effect: ({ user }) => `${user} loses the access that it gives.` }}
    />
  );
}
