# shellcheck shell=sh
# Administrative programs are often missing from a login's PATH.
PATH=$PATH:/usr/local/sbin:/usr/sbin:/sbin

# field NAME starts a field of the report: what is printed next is its value.
field() { printf '\000%s\000' "$1"; }
emit() { printf '\000%s\000%s' "$1" "${2-}"; }
# flag NAME COMMAND... reports NAME if the command succeeds.
flag() {
  flag_name=$1
  shift
  if "$@" >/dev/null 2>&1; then emit "$flag_name"; fi
}
has() { command -v "$1" >/dev/null 2>&1; }
fail() {
  printf '%s\n' "$1" >&2
  exit 1
}
need() { has "$1" || fail "Failed to find required executable \"$1\" in paths: $PATH"; }
