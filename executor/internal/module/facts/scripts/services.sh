# shellcheck shell=sh disable=SC2154
# The caller sets $boundary.
export LC_ALL=C
PATH=$PATH:/sbin:/usr/sbin
section() { printf '\n%s %s\n' "$boundary" "$1"; }
has() { command -v "$1" >/dev/null; }

if has rc-status; then
  section openrc && rc-status --all --nocolor
  section runlevels && rc-update show -v
elif has service && [ -d /etc/init.d ]; then
  section sysv && service --status-all 2>&1
fi
if [ -d /run/systemd/system ]; then
  section units && systemctl list-units --no-pager --no-legend --plain --type service --all
  unit_files=$(systemctl list-unit-files --no-pager --no-legend --type service --all)
  section unit-files && printf '%s\n' "$unit_files"
  section aliases
  printf '%s\n' "$unit_files" | while read -r name status _; do
    if [ "$status" = alias ]; then echo "$name $(systemctl is-active "$name" 2>/dev/null)"; fi
  done
fi
section end
