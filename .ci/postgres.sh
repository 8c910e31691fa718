# Sourced by suites that need PostgreSQL. Tests start their own servers from $POSTGRES_BIN.
source "$(dirname "${BASH_SOURCE[0]}")/tools.sh"

debian_postgres() { ls -d /usr/lib/postgresql/*/bin/initdb 2>/dev/null | sort -V | tail -n 1 | xargs -r dirname; }

# Root takes Debian's build: the server then runs as another user, who cannot read root's cache folder.
if [[ -z $(debian_postgres) ]] && ((EUID == 0)); then apt_install postgresql || exit 1; fi
POSTGRES_BIN=$(debian_postgres)
[[ -n $POSTGRES_BIN ]] || POSTGRES_BIN=$(conda_tool postgres postgresql=17)/bin || exit 1
export POSTGRES_BIN
