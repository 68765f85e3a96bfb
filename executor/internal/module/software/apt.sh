# shellcheck shell=sh disable=SC2154

# report_packages PATTERN...
report_packages() {
  need dpkg-query
  field packages
  # shellcheck disable=SC2016 # dpkg-query expands these
  dpkg-query -W -f '${Package} ${Architecture} ${Status} ${Version}\n' -- "$@" 2>/dev/null
  [ $? -lt 2 ] || fail "dpkg-query cannot read the package database"
}

# report_automatic GREP_OPTION... prints the entries of packages that may have come as dependencies.
report_automatic() {
  field automatic
  grep -xF -A 2 "$@" /var/lib/apt/extended_states 2>/dev/null || true
}

# is_at_least PACKAGE VERSION
is_at_least() {
  # shellcheck disable=SC2016
  dpkg --compare-versions "$(dpkg-query -W -f '${Version}' -- "$1")" ge "$2"
}

find_cache_time() {
  stamp=/var/lib/apt/periodic/update-success-stamp
  [ -e "$stamp" ] || stamp=/var/lib/apt/lists
  cache_time=$(stat -c %Y "$stamp" 2>/dev/null || echo 0)
}

# cache_is_fresh SECONDS
cache_is_fresh() {
  find_cache_time
  emit cache_time "$cache_time"
  [ "$1" -gt 0 ] && [ $((cache_time + $1)) -ge "$(date +%s)" ]
}

prepare_apt() {
  need apt-get
  export DEBIAN_FRONTEND=noninteractive DEBIAN_PRIORITY=critical LC_ALL=C.UTF-8 LANGUAGE=
}

# update_lists TRIES LONGEST_PAUSE LOCK_TIMEOUT
update_lists() {
  find_cache_time
  before=$(stat -c %y "$stamp" 2>/dev/null)
  tries=1 pause=1 waited=0
  until said=$(apt-get -q -o APT::Update::Error-Mode=any update 2>&1 >/dev/null); do
    case $said in
      *"Permission denied"*) echo "Failed to lock apt for exclusive operation: $said" >&2 && return 1 ;;
      *"Could not get lock"*)
        [ "$waited" -lt "$3" ] || { echo "Failed to lock apt for exclusive operation: $said" >&2 && return 1; }
        waited=$((waited + 1))
        sleep 1
        ;;
      *)
        [ "$tries" -lt "$1" ] || { echo "Failed to update apt cache after $tries retries: $said" >&2 && return 1; }
        [ "$pause" -le "$2" ] || pause=$2
        sleep "$pause"
        tries=$((tries + 1)) pause=$((pause * 2))
        ;;
    esac
  done
  find_cache_time
  emit new_cache_time "$cache_time"
  [ "$before" = "$(stat -c %y "$stamp" 2>/dev/null)" ] || emit cache_updated
}

# force_policy STATUS makes policy-rc.d give that answer until the script ends.
force_policy() {
  policy=/usr/sbin/policy-rc.d
  # After a crash the file is ours, and the saved one is the host's.
  if { [ -e "$policy" ] || [ -L "$policy" ]; } && ! grep -qs '^# Set by playhook' "$policy"; then
    mv -f "$policy" "$policy.saved" || return
  fi
  trap 'rm -f "$policy"; [ ! -e "$policy.saved" ] || mv -f "$policy.saved" "$policy"' EXIT
  trap 'exit 1' HUP INT TERM
  printf '#!/bin/sh\n# Set by playhook for one task.\nexit %s\n' "$1" >"$policy" && chmod 755 "$policy"
}

# offers_at_least PACKAGE VERSION RELEASE
offers_at_least() {
  candidate=$(apt-cache ${3:+-t "$3"} policy "$1" | sed -n 's/^ *Candidate: //p')
  case $candidate in '' | '(none)') fail "No package matching '$1' is available" ;; esac
  dpkg --compare-versions "$candidate" ge "$2" || fail "no available installation candidate for $1>=$2"
}

# want_deb FILE MAY_DOWNGRADE adds a package file to $debs, unless that version is installed.
want_deb() {
  # shellcheck disable=SC2016
  about=$(dpkg-deb -W --showformat '${Package}:${Architecture} ${Version}' "$1" 2>&1) || fail "Unable to install package: $about"
  # shellcheck disable=SC2016
  installed=$(dpkg-query -W -f '${Status}=${Version}' "${about% *}" 2>/dev/null)
  case $installed in
    *" installed="*)
      dpkg --compare-versions "${about#* }" eq "${installed#*=}" && return
      [ -n "$2" ] || dpkg --compare-versions "${about#* }" gt "${installed#*=}" || fail "A later version is already installed"
      ;;
  esac
  # apt-get knows a file from a package's name by its ending.
  link=$playhook_tmp/${about%%:*}.deb
  ln -s "$(readlink -f "$1")" "$link" && debs="${debs-} ${link##*/}"
}

# apt_get_debs OPTION...
apt_get_debs() {
  [ -n "${debs-}" ] || return 0
  for deb in $debs; do set -- "$@" "$playhook_tmp/$deb"; done
  apt_get "$@"
}

apt_get() {
  # Without the right to lock dpkg, it is still no failure to find nothing to do.
  if [ ! -w /var/lib/dpkg ] && said=$(apt-get --simulate "$@" 2>/dev/null); then
    case $said in *"
0 upgraded, 0 newly installed, 0 to remove"*)
      emit rest "$said"
      return
      ;;
    esac
  fi
  field rest
  apt-get "$@"
}
