# shellcheck shell=sh disable=SC2154

# find_manager NAME
find_manager() {
  if [ -d /run/systemd/system ] && has systemctl; then
    manager=systemd
  elif has rc-service && has rc-update && [ -d /run/openrc ]; then
    manager=openrc
  elif has systemctl && [ ! -f "/etc/init.d/$1" ]; then
    # In a chroot or an image that is being built, a unit can still be enabled.
    manager=systemd
  elif [ -d /proc/sys/kernel ]; then
    manager=sysvinit
  else
    manager=
  fi
}

# ctl ARGUMENT... is systemctl with the task's scope and options.
ctl() {
  if [ "$scope" = user ] && [ -z "${XDG_RUNTIME_DIR-}" ]; then
    XDG_RUNTIME_DIR=/run/user/$(id -u)
    export XDG_RUNTIME_DIR
  fi
  [ "$scope" = system ] || set -- "--$scope" "$@"
  LC_ALL=C systemctl ${no_block:+--no-block} ${force:+--force} "$@"
}

# tell_systemd daemon-reload|daemon-reexec
tell_systemd() {
  said=$(ctl "$1" 2>&1) || is_offline || fail "failure $? during $1: $said"
}

is_offline() {
  [ "${SYSTEMD_OFFLINE-}" = 1 ] || systemd-detect-virt --chroot --quiet 2>/dev/null
}

# report_unit UNIT ASK_ENABLED
report_unit() {
  field show
  shown=$(ctl show -- "$1" 2>&1)
  printf %s "$shown"
  case $shown in
    *ActiveState=*) [ -n "$2" ] || return 0 ;;
    *) flag offline is_offline ;;
  esac
  field enabled
  ctl is-enabled -- "$1" 2>/dev/null && emit enabled_ok
  return 0
}

# change_unit VERB UNIT
change_unit() {
  said=$(ctl "$1" -- "$2" 2>&1) || fail "Unable to $1 service $2: $said"
}

# exists PATH... succeeds if any of them does.
exists() {
  for path; do
    if [ -e "$path" ] || [ -L "$path" ]; then return 0; fi
  done
  return 1
}

# run_script NAME ARGUMENT... leaves what the script said in $said. That goes through a file, since a
# daemon may keep the script's output open.
run_script() {
  if [ "$manager" = openrc ]; then
    set -- rc-service "$@"
  elif has service && [ ! -d /run/systemd/system ]; then
    set -- service "$@"
  else
    script=/etc/init.d/$1
    shift
    set -- "$script" "$@"
  fi
  log=$(mktemp) || exit
  "$@" </dev/null >"$log" 2>&1
  set -- $?
  said=$(cat "$log")
  rm -f "$log"
  return "$1"
}

report_runlevels() {
  if [ "$manager" = openrc ]; then
    flag enabled exists "/etc/runlevels/$runlevel/$1"
  else
    flag enabled exists /etc/rc[2-5S].d/S[0-9][0-9]"$1" /etc/rc.d/rc[2-5].d/S[0-9][0-9]"$1"
  fi
}

# report_script NAME ARGUMENT... asks for the status unless $pattern stands in for it, or no state is wanted.
report_script() {
  [ "$manager" != openrc ] || rc-service --exists "$1" || return 0
  [ "$manager" = openrc ] || [ -f "/etc/init.d/$1" ] || return 0
  emit script
  report_runlevels "$1"
  if [ -n "$pattern" ]; then
    field processes
    ps auxww 2>/dev/null || ps -o args
  elif [ -n "$ask_status" ]; then
    name=$1
    shift
    run_script "$name" status "$@"
    emit status $?
    emit said "$said"
  fi
}

# act NAME VERB ARGUMENT...
act() { run_script "$@" || fail "${said:-$1 failed to $2}"; }

# set_runlevels NAME enable|disable
set_runlevels() {
  if [ "$manager" = openrc ]; then
    if [ "$2" = enable ]; then rc-update add "$1" "$runlevel"; else rc-update del "$1" "$runlevel"; fi
  elif has update-rc.d; then
    exists /etc/rc?.d/[SK][0-9][0-9]"$1" || update-rc.d "$1" defaults || return
    update-rc.d "$1" "$2"
  elif has chkconfig; then
    if [ "$2" = enable ]; then chkconfig --add "$1" && chkconfig "$1" on; else chkconfig "$1" off; fi
  else
    fail "Cannot $2 service $1: the host has neither update-rc.d nor chkconfig"
  fi >/dev/null
}
