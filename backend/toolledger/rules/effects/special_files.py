"""Files that matter by their name. Paths come with the home folder spelled `~`."""

import re

from toolledger.rules.effects.gaps import GLOB

_CREDENTIAL_NAMES = (
    r"\.env(?:[.-].+|rc)?|.+\.env|\.dev\.vars",
    r"id_(?:rsa|dsa|ecdsa|ed25519)[\w-]*|ssh_host_\w+_key",
    r".*\.(?:pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx|keytab|tfstate|keychain(?:-db)?)",
    r"[._]netrc|\.(?:pgpass|pypirc|git-credentials|my\.cnf|mylogin\.cnf|s3cfg|boto|vault-token|htpasswd|databrickscfg)",
    r"\.?(?:[\w-]+[._-])?(?:credentials|secrets?)(?:[._-]\w+)?\.(?:json|ya?ml|toml|ini|txt|csv|properties|tfvars)",
    r"\.?credentials|\.secrets?|\.?vault[_-]pass(?:word)?(?:\.txt)?|kubeconfig(?:\.ya?ml)?",
    r"(?:.*service[_-]?account|client_secret|.*firebase-adminsdk).*\.json",
)
_CREDENTIAL_PATHS = (
    r"\.ssh(?:/(?!config|known_hosts|authorized_keys|allowed_signers).*)?|\.(?:gnupg|password-store|azure)(?:/.*)?",
    r"\.aws(?:/\*|/(?:sso|cli)/cache.*)?|\.kube(?:/config|/\*)?|\.docker/config\.json|containers/auth\.json",
    r"\.config/(?:gh(?:/hosts\.yml)?|hub|glab-cli/config\.yml|rclone/rclone\.conf|sops/age/.+|doctl/config\.yaml)",
    r"\.config/gcloud(?:/(?:credentials\.db|access_tokens\.db|legacy_credentials.*))?|\.config/github-copilot/.+",
    r"~/\.(?:npmrc|yarnrc\.yml|m2/settings\.xml|gradle/gradle\.properties|terraformrc|huggingface/token)",
    r"\.cache/huggingface/token|(?:\.codex|opencode|\.pi/agent|\.?composer)/auth\.json|\.gemini/oauth_creds\.json",
    r"etc/(?:g?shadow-?|ssl/private(?:/.*)?|kubernetes/admin\.conf|rancher/k3s/k3s\.yaml)|run/secrets(?:/.*)?",
    r"proc/[^/]+/environ|Library/Keychains(?:/.*)?|(?:Default|Profile \d+)/(?:Login Data|Cookies)|key4\.db",
)
_HOLDS_NO_SECRET = (
    r"(?:\A|[._-])(?:examples?|samples?|templates?|tmpl|tpl|dist|defaults?|schema|pub|public|pubkey)(?:\Z|[._-])",
    r"(?:cert|certificates?|chain|bundle|csr|crt|(?:\A|[._-])ca|rootca|dhparams?)\.pem\Z",
    r"\.(?:md|py|[cm]?[jt]sx?|go|rs|rb|gpg|enc|age)\Z",
)
_AGENT_SETTINGS = (
    r"\.claude(?:/settings[\w.]*\.json|/hooks(?:/.*)?|/\*)?|\.claude\.json|\.mcp\.json|managed-(?:settings|mcp)\.json",
    r"claude_desktop_config\.json",
    r"\.codex(?:/(?:[\w.-]*config\.toml|hooks\.json|(?:hooks|rules)(?:/.*)?|\*))?|etc/codex(?:/.*)?",
    r"\.gemini(?:/(?:settings\.json|trustedFolders\.json|(?:hooks|policies|extensions)(?:/.*)?|\*))?|etc/gemini-cli/.*",
    r"opencode\.jsonc?|(?:\.opencode|\.config/opencode)(?:/(?:config\.json|plugins?(?:/.*)?|\*))?",
    r"\.pi(?:/agent)?(?:/(?:(?:settings|models|mcp)\.json|extensions(?:/.*)?|\*))?",
    r"\.cursor(?:/(?:(?:hooks|mcp|cli|cli-config)\.json|hooks(?:/.*)?))?|etc/cursor/hooks\.json",
    r"\.copilot(?:/(?:[\w-]*config\.json|settings\.json|hooks(?:/.*)?))?|\.github/hooks(?:/.*)?|\.vscode/mcp\.json",
    r"toolledger\.toml|(?:\.|(?:\.config|\.local/(?:share|state)|Application Support|etc)/)toolledger(?:/.*)?",
)


def _ending_in(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(rf"/(?:{'|'.join(patterns)})\Z")


_credential_name = re.compile("|".join(_CREDENTIAL_NAMES), re.IGNORECASE).fullmatch
_holds_no_secret = re.compile("|".join(_HOLDS_NO_SECRET), re.IGNORECASE).search
_credential_path = _ending_in(_CREDENTIAL_PATHS).search
_agent_settings = _ending_in(_AGENT_SETTINGS).search
_LONGEST_NAME = 255


def holds_credentials(path: str) -> bool:
    path = "/" + path.replace(GLOB, "")
    name = path.rpartition("/")[2][-_LONGEST_NAME:].rstrip("*")
    return bool(_credential_name(name) or _credential_path(path)) and not _holds_no_secret(name)


def is_agent_settings(path: str) -> bool:
    return bool(_agent_settings("/" + path.replace(GLOB, "")))
