// A certified OpenID provider on loopback: node identity_provider.mjs PORT REDIRECT_URI AUTH_METHOD
// Its own sign-in page loads a font from outside, so this one asks for a name and consents to all scopes.
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { text } from "node:stream/consumers";

const installed = createRequire(new URL("../frontend/", import.meta.url));
const { Provider } = await import(installed.resolve("oidc-provider"));

const [port, redirectUri, method] = process.argv.slice(2);
const provider = new Provider(`http://localhost:${port}`, {
  clientAuthMethods: [method],
  clients: [
    {
      client_id: "toolledger",
      client_secret: method === "none" ? undefined : process.env.OIDC_SECRET,
      token_endpoint_auth_method: method,
      redirect_uris: [redirectUri],
    },
  ],
  claims: { email: ["email", "email_verified"], profile: ["groups"] },
  findAccount: (_, sub) => ({
    accountId: sub,
    claims: () => ({ sub, email: `${sub}@example.com`, email_verified: true, groups: ["security"] }),
  }),
  features: { devInteractions: { enabled: false } },
  pkce: { required: () => true },
  renderError(context, problem) {
    context.body = problem;
  },
});

async function signIn(request, response) {
  if (request.method === "GET") {
    response.setHeader("content-type", "text/html");
    return response.end('<form method="post"><label>User <input name="sub"></label><button>Continue</button></form>');
  }
  const accountId = new URLSearchParams(await text(request)).get("sub");
  const { params } = await provider.interactionDetails(request, response);
  const grant = new provider.Grant({ accountId, clientId: params.client_id });
  grant.addOIDCScope(params.scope);
  await provider.interactionFinished(request, response, {
    login: { accountId },
    consent: { grantId: await grant.save() },
  });
}

const protocol = provider.callback();
createServer((request, response) => (request.url.startsWith("/interaction/") ? signIn : protocol)(request, response)).listen(
  port,
  "127.0.0.1",
  () => console.log("listening"),
);
