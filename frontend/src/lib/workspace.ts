const ROOT = import.meta.env.BASE_URL;

/** The server writes it into the page. It stays this tab's, whatever other tabs sign in to. */
export const WORKSPACE = document.documentElement.dataset.workspace as string;

/** Where the console's pages are in this tab: `/admin/`, or `/admin/@payments/`. */
export const BASENAME = location.pathname.match(new RegExp(`^${ROOT}(@[^/]+/?)?`))?.[0] ?? ROOT;

export const consoleUrl = (workspace: string, page = "") => `${ROOT}@${workspace}/${page}`;

/** One of the server's routes, for this tab's workspace. */
export const apiUrl = (path: string) => `${path}${path.includes("?") ? "&" : "?"}workspace=${WORKSPACE}`;

/** Without a sign-in to the workspace, this page's address gives the server's sign-in form, which leads back here. */
export function signInAgain() {
  location.replace(consoleUrl(WORKSPACE, location.pathname.slice(BASENAME.length) + location.search));
}
