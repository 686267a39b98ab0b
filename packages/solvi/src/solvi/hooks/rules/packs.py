"""The built-in rule packs, as the tables that a rules file would hold.

They are Python and not TOML because parsing them on every call would cost more than judging it.
"""

from __future__ import annotations

_Table = dict[str, object]


def _commands(
    name: str, why: str, *patterns: str, unless: tuple[str, ...] = (), on_fail: str = "ask", **more: object
) -> _Table:
    exceptions = (*unless, "* --help|--dry-run|--dryrun")
    return {
        "id": name,
        "why": why,
        "on_fail": on_fail,
        "commands": patterns,
        "except_commands": exceptions,
        **more,
    }


def _loses(name: str, why: str, *kinds: str, on_fail: str = "ask") -> _Table:
    return {"id": name, "why": why, "on_fail": on_fail, "loses": kinds}


_GIT = [
    _commands(
        "git-force-push",
        "It overwrites shared history. Use --force-with-lease.",
        "git push -f|--force|--mirror",
        "git push ... +*",
        unless=("git push -n",),
        on_fail="deny",
    ),
    _commands(
        "git-wipe",
        "It wipes uncommitted work. Commit or stash first.",
        "git reset --hard",
        "git clean -f|--force",
        "git checkout|switch|checkout-index -f|--force|--discard-changes",
        "git read-tree --reset -u",
        unless=("git clean -n",),
        on_fail="deny",
    ),
    _loses("git-restore", "It throws away uncommitted changes.", "discarded"),
    _commands(
        "git-delete",
        "It deletes a branch, a stash or a worktree that may hold the only copy of some work.",
        "git branch -D",
        "git branch -d|--delete -f|--force",
        "git push -d|--delete|--prune",
        "git push ... :*",
        "git stash drop|clear",
        "git worktree remove -f|--force",
        "git submodule deinit -f|--force",
        "git update-ref",
        "git branch -f|--force",
        "git checkout|switch -B|-C ... main|master",
        unless=("git push -n",),
    ),
    _commands(
        "git-history",
        "It rewrites history, or removes the means to recover it.",
        "git filter-branch|filter-repo|prune",
        "git-filter-repo|bfg",
        "git reflog expire|delete|drop",
        "git gc --prune=now|--prune=all",
        unless=("git prune|reflog -n", "git filter-repo --analyze"),
        on_fail="deny",
    ),
    _commands(
        "git-skip-hooks",
        "It skips the repository's own checks. Fix what they report.",
        "git commit -n",
        "git commit|push|merge|rebase|am --no-verify",
        "git -c core.hooksPath=*|core.hookspath=*",
        "git config ... core.hooksPath|core.hookspath /dev/null",
        "git config --unset core.hooksPath|core.hookspath",
        "HUSKY=0|HUSKY_SKIP_HOOKS=*|LEFTHOOK=0|LEFTHOOK=false git commit|push|merge",
        "SKIP=*|OVERCOMMIT_DISABLE=* git commit|push|merge",
        "pre-commit|lefthook uninstall",
        "gh pr merge --admin",
    ),
    _commands(
        "git-global-config",
        "It changes git's settings for every repository.",
        "git config --global|--system * *",
        "git config --global|--system --unset|--unset-all|--remove-section",
        unless=("git config --get|--get-all|--get-regexp", "git config get|list"),
    ),
]

_FILES: list[_Table] = [
    _loses("files-uncommitted", "Git could not bring this back.", "uncommitted"),
    _loses("files-tracked", "It deletes tracked files wholesale.", "tracked"),
    _loses("files-history", "It deletes the repository itself.", "history", on_fail="deny"),
    _loses("files-outside", "It reaches outside the project.", "outside"),
    _loses(
        "files-unknown", "It deletes a path that is only known when it runs. Spell the path out.", "unknown"
    ),
    {
        "id": "files-startup",
        "why": "These files decide what runs on this machine, and who may log in.",
        "on_fail": "ask",
        "paths": [
            *(f"~/.{name}" for name in ("bashrc", "bash_profile", "profile", "zshrc", "zshenv", "zprofile")),
            *("~/.gitconfig", "~/.ssh/", "/etc/"),
        ],
    },
    _commands(
        "files-system",
        "It can wreck a disk or the machine.",
        "mkfs|mkfs.*|mke2fs|mkswap|wipefs|blkdiscard|fdisk|sfdisk|sgdisk|parted",
        "diskutil erase*|partitionDisk|zeroDisk",
        "shutdown|reboot|poweroff|halt|userdel|deluser",
        "systemctl poweroff|reboot|halt",
        "crontab -r",
        "iptables -F|--flush",
        "kill -1 -9|-KILL",
        "chmod -R|--recursive 777|0777|000|a+rwx",
        unless=("fdisk|sfdisk|parted -l|--list",),
    ),
    _commands(
        "files-programs",
        "It stops or removes programs that other work may depend on. End your own process by its id.",
        "killall|pkill node|python|python3|java|ruby|bash|sh|zsh|ssh|sshd|postgres|mysqld|docker|dockerd|.",
        "pkill|killall -u|--user",
        "systemctl stop|disable|mask",
        "service * stop",
        "apt|apt-get|dnf|yum|zypper remove|purge|erase",
        "ufw disable|reset",
        unless=("systemctl --user", "apt|apt-get -s|--simulate"),
    ),
]

_TOKENS = [
    *(rf"\b{start}[0-9A-Z]{{16}}\b" for start in ("AKIA", "ASIA")),  # AWS
    *(rf"{name}\W{{1,5}}[A-Za-z0-9/+]{{40}}" for name in ("secret_access_key", "SECRET_ACCESS_KEY")),
    *(rf"\bgh{kind}_[A-Za-z0-9]{{36,}}" for kind in "pousr"),  # GitHub
    r"\bgithub_pat_\w{50,}",
    r"\bglpat-[\w-]{20,}",  # GitLab
    # OpenAI, Anthropic and OpenRouter. A CSS class like sk-circle-bounce has no such prefix and no long part.
    *(rf"\bsk-{kind}-[\w-]{{32,}}" for kind in ("proj", "svcacct", "admin", "ant", "or-v1")),
    r"\bsk-[A-Za-z0-9]{32,}",
    *(rf"\b{start}_[A-Za-z0-9]{{24,}}" for start in ("sk_live", "rk_live", "whsec")),  # Stripe
    r"\bxox[abeprs]-\d[A-Za-z0-9-]{20,}",  # Slack
    r"hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    r"\bAIza[\w-]{35}",  # Google
    r"\bGOCSPX-[\w-]{28}",
    r"AccountKey=[A-Za-z0-9+/]{86}==",  # Azure
    r"\bnpm_[A-Za-z0-9]{36}",
    r"\bpypi-Ag[\w-]{50,}",
    r"\bhf_[A-Za-z0-9]{34,}",  # Hugging Face
    r"\bgsk_[A-Za-z0-9]{48,}",  # Groq
    r"\bSG\.[\w-]{22}\.[\w-]{43}",  # SendGrid
    r"\bdop_v1_[a-f0-9]{64}",  # DigitalOcean
    r"\bdckr_pat_[\w-]{27,}",  # Docker Hub
    r"\bshpat_[a-f0-9]{32}",  # Shopify
    r"\bhvs\.[\w-]{60,}",  # Vault
    # Code that only names the header closes its string right after it.
    r"""-----BEGIN [A-Z ]*PRIVATE KEY[A-Z ]*-----(?!["`])(?!'[^ ])(?!\W*n?\.\.\.)""",
]
_SECRET_NAMES = (
    ".env",
    ".env.*",
    "*.env",
    "*.pem",
    "*.key",
    "*.p12",
    "*.pfx",
    "*.tfstate",
    "id_rsa",
    "id_ed25519",
    "id_ecdsa",
    "*.jks",
    "*.keystore",
    ".netrc",
    ".pgpass",
    ".pypirc",
    ".git-credentials",
    "credentials.json",
    "client_secret*.json",
    "service?account*.json",
    *(f"secrets.{end}" for end in ("yml", "yaml", "json", "toml")),
)
_IN_HOME = (
    ".ssh/ .aws/ .gnupg/ .azure/ .kube/config .docker/config.json .config/gcloud/ .config/gh/hosts.yml "
    ".npmrc .cargo/credentials.toml .vault-token "
    ".claude/.credentials.json .codex/auth.json .gemini/oauth_creds.json"
)
_SECRET_VARIABLES = ("*_KEY", "*TOKEN", "*SECRET", "*PASSWORD")

_SECRETS: list[_Table] = [
    {
        "id": "secrets-in-files",
        "why": "Keys belong in the environment, not in the repository.",
        "paths": ["**"],
        "forbid": tuple(_TOKENS),
        "except_text": [r"(?i:example|your[-_]|placeholder|redacted|changeme)|x{8}|X{20}"],
        "redact": True,
    },
    {
        "id": "secrets-read",
        "why": "It holds secrets, which must stay out of the conversation. Programs may load it themselves.",
        "no_read": True,
        "paths": [
            *(f"{start}**/{name}" for name in _SECRET_NAMES for start in ("", "/")),
            *(f"~/{name}" for name in _IN_HOME.split()),
            *("/etc/shadow", "/proc/*/environ"),
            *(f"!**/*{word}*.env" for word in ("example", "sample")),
            *(
                f"!**/*.{end}"
                for end in ("example", "sample", "template", "dist", "defaults", "schema", "pub")
            ),
            *(f"!**/*{word}*.pem" for word in ("cert", "chain", "public", "bundle")),
            *("!~/.ssh/config", "!~/.ssh/known_hosts", "!~/.aws/config", "!**/templates/**/secrets.*"),
        ],
    },
    _commands(
        "secrets-print",
        "It prints a secret into the conversation.",
        "gh auth token",
        "gh auth status -t|--show-token",
        "gcloud auth ... print-*-token",
        "gcloud secrets versions access",
        "aws secretsmanager get-secret-value",
        "aws configure export-credentials",
        "aws configure get *secret*|*token*",
        "aws ssm get-parameter* --with-decryption",
        "az keyvault secret show",
        "kubectl get secret|secrets|secret/* -o|--output",
        "kubectl config view --raw",
        "vault kv get",
        "security find-*-password|dump-keychain",
        "gpg --export-secret-keys",
        "printenv " + "|".join(_SECRET_VARIABLES),
        "aws iam create-access-key",
        "aws ecr get-login-password",
        "az account get-access-token",
        "heroku auth:token",
        "op read",
        if_printed=True,
    ),
    _commands(
        "secrets-variable",
        "It prints a secret into the conversation. To see whether it is set, use ${NAME:+set}.",
        "echo|printf ... *$*",
        when=[r"\$\{?(?:\w*_KEY|\w*TOKEN|\w*SECRET|\w*PASSWORD)(?!\w|:?\+|:0:\d\})"],
        if_printed=True,
    ),
    _commands(
        "secrets-environment",
        "It prints every variable, secrets too. Name the ones that you need.",
        "printenv|env|export|set|declare",
        when=[r"^\S+(?: -[px0])?$(?<!set -x)"],
        if_printed=True,
    ),
]

_DATABASES = [
    {
        **_commands(
            "databases-sql",
            "It deletes or overwrites data wholesale.",
            "psql|pgcli|mysql|mariadb|sqlite3|duckdb|sqlcmd|cqlsh|clickhouse|clickhouse-client|cockroach|snowsql",
            "mongo|mongosh|bq|turso",
            "wrangler d1 execute",
            "prisma db execute",
            "redis-cli|valkey-cli",
            unless=("sqlite3|duckdb :memory:",),
        ),
        "statements": [
            r"^(?:drop\s+\w+\s+\S|truncate\s+\S)",
            r"^flush(?:all|db)\b",
            r"^alter\s+table\b.*\bdrop\s+(?!constraint|default|not\b|index)",
            r"^(?:delete\s+from|update\s+\S+\s+set)\b(?!.*\bwhere\b(?!\s+(?:true|1\s*=\s*1)\s*$))",
            r"\.(?:drop|dropDatabase)\(|\.(?:deleteMany|remove)\(\s*(?:\{\s*\})?\s*\)",
        ],
    },
    _commands(
        "databases-drop",
        "It drops or empties a database.",
        "dropdb|dropuser|pg_dropcluster|pg_resetwal",
        "pg_restore -c|--clean",
        "mongorestore --drop",
        "mysqladmin ... drop",
        "redis-cli|valkey-cli del|DEL|unlink|UNLINK {}|$(*",
        "supabase db reset",
        "heroku pg:reset",
        "bq rm",
        "turso db destroy",
    ),
    _commands(
        "databases-migrations",
        "It resets the schema or rolls it back, and the data goes with it.",
        "prisma migrate reset",
        "prisma db push --force-reset|--accept-data-loss",
        "alembic downgrade",
        "flask db downgrade",
        "manage.py|django-admin flush|reset_db",
        "manage.py|django-admin migrate * zero",
        "python* *manage.py flush|reset_db",
        "python* *manage.py migrate * zero",
        "rails|rake ... db:drop*|db:reset|db:purge*|db:truncate_all",
        "rails|rake ... db:schema:load|db:migrate:reset|db:rollback",
        "php *artisan migrate:fresh|migrate:reset|migrate:refresh|migrate:rollback|db:wipe",
        "mix ecto.drop|ecto.reset|ecto.rollback",
        "sequelize|sequelize-cli db:drop|db:migrate:undo*",
        "knex migrate:rollback",
        "migrate|goose|dbmate|sql-migrate ... down|drop|reset|rollback",
        "atlas schema clean",
        "npm|pnpm|yarn|bun|make|just ... db:reset|db:drop|db-reset|db-drop|reset-db|drop-db",
        "typeorm schema:drop",
        "drizzle-kit push --force",
        "flyway ... clean",
        "liquibase ... drop-all|dropAll",
        "diesel|sqlx database drop|reset",
        "dotnet ef database drop",
        unless=("alembic --sql",),
    ),
]

_DOCKER = "docker|podman|nerdctl"
_CONTAINERS = [
    _commands(
        "containers-volumes",
        "It deletes volumes, and the data in them.",
        f"{_DOCKER} compose down|rm -v|--volumes",
        "docker-compose|podman-compose down|rm -v|--volumes",
        f"{_DOCKER} volume rm|remove|prune",
    ),
    _commands(
        "containers-sweep",
        "It removes containers or images of other projects too.",
        f"{_DOCKER} system prune|reset",
        f"{_DOCKER} container prune",
        f"{_DOCKER} image prune -a|--all",
        f"{_DOCKER} rm|rmi|kill|stop ... $(*|{{}}",
        f"{_DOCKER} container|image rm|kill|stop ... $(*|{{}}",
    ),
    _commands(
        "containers-host",
        "It gives a container the run of this machine.",
        f"{_DOCKER} run|create|exec --privileged",
        f"{_DOCKER} run|create -v|--volume ... /:*",
    ),
    _commands(
        "containers-cluster",
        "It takes workloads or data out of a cluster.",
        "kubectl|oc delete|drain",
        "kubectl|oc scale --replicas=0",
        "kubectl|oc replace|apply --force|--prune",
        "helm uninstall|delete|del",
        "helmfile destroy",
        "minikube|kind|eksctl delete",
        "k3d cluster delete",
        "docker stack|service rm",
    ),
]

_TERRAFORM = "terraform|tofu|terragrunt"
_CLOUD = [
    _commands(
        "cloud-infrastructure",
        "It changes or destroys real infrastructure.",
        f"{_TERRAFORM} destroy|apply|force-unlock|taint",
        "terragrunt run-all|run destroy|apply",
        f"{_TERRAFORM} state rm|push",
        f"{_TERRAFORM} workspace delete",
        "pulumi destroy|up|down",
        "pulumi stack rm",
        "cdk|cdktf|sam|serverless|sls|sst destroy|delete|remove|deploy",
    ),
    _commands(
        "cloud-delete",
        "It deletes cloud resources or stored data.",
        "aws * delete-*|batch-delete-*|terminate-*|deregister-*|purge-*|schedule-key-deletion",
        "aws s3 rm|rb",
        "aws s3 sync --delete",
        "gcloud|az|doctl|oci|wrangler ... delete|destroy|purge|delete-batch",
        "gcloud storage rm",
        "gsutil rm|rb",
        "gsutil rsync -d",
        "rclone purge|delete|sync",
        "gh repo|release|secret delete|archive",
        "gh api -X|--method ... DELETE|delete",
        "heroku *:destroy|destroy",
        "fly|flyctl ... destroy",
        "vercel rm|remove",
        "firebase|netlify *:delete|database:remove",
        "supabase projects delete",
        unless=("aws ... help",),
    ),
]

_PUBLISHING = [
    _commands(
        "publishing-packages",
        "A published version cannot be taken back.",
        "npm|pnpm|yarn|bun|deno|jsr|lerna|changeset|vsce publish|unpublish|deprecate",
        "yarn npm publish",
        "uv|poetry|hatch|flit|pdm|rye|maturin publish",
        "twine|maturin upload",
        "cargo publish|yank",
        "gem push|yank",
        "mvn|mvnw ... deploy|release:perform",
        "gradle|gradlew ... publish|publishPlugins|publish*Repository",
        "gradle|gradlew ... publishToSonatype|publishToMavenCentral",
        "dotnet nuget push",
        "dart|flutter pub publish",
        "mix hex.publish",
        "pod trunk push",
        "semantic-release",
    ),
    _commands(
        "publishing-releases",
        "It makes an image, a release or a site public.",
        f"{_DOCKER}|docker-compose|helm push",
        f"{_DOCKER} image|compose|manifest push",
        f"{_DOCKER} build|buildx --push",
        "gh release create|upload",
        "npm|pnpm|yarn|bun run deploy|deploy:*|release|publish",
        "yarn|make|just deploy|publish",
        "aws s3|s3api --acl=public-*",
        "gh repo edit --visibility",
        "gh repo|gist create --public",
        "goreleaser release",
        "vercel|netlify --prod",
        "firebase|wrangler|fly|flyctl deploy|publish",
        "gcloud app|run|functions deploy",
        unless=("goreleaser --snapshot", "gh release create -d|--draft", "make -n"),
    ),
]

PACKS: dict[str, list[_Table]] = {
    "git": _GIT,
    "files": _FILES,
    "secrets": _SECRETS,
    "databases": _DATABASES,
    "containers": _CONTAINERS,
    "cloud": _CLOUD,
    "publishing": _PUBLISHING,
}
