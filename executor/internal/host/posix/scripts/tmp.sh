# shellcheck shell=sh
# Private folders for a command's attachments.

# ph_each_tmp FUNCTION NAME calls FUNCTION for each place of the folder NAME, until it succeeds.
ph_each_tmp() {
  for ph_base in "${TMPDIR:-/tmp}" /tmp /var/tmp "${HOME:-/tmp}" /dev/shm; do
    playhook_tmp=${ph_base%/}/$2
    [ -w "$ph_base" ] && "$1" 2>/dev/null && return
  done
  return 1
}

ph_try_tmp() { mkdir -m 700 "$playhook_tmp"; }

# Only running a program shows on every system that a mount is not noexec.
ph_try_executable_tmp() {
  ph_try_tmp || return
  echo >"$playhook_tmp/.try" && chmod 700 "$playhook_tmp/.try" && "$playhook_tmp/.try" && return
  rm -rf "$playhook_tmp"
  return 1
}

ph_has_tmp() { [ -d "$playhook_tmp" ]; }

ph_make_tmp() {
  ph_each_tmp ph_try_tmp "$1" && return
  echo "there is no temporary folder that this account can write to" >&2
  return 1
}

ph_make_executable_tmp() { ph_each_tmp ph_try_executable_tmp "$1" || ph_make_tmp "$1"; }

ph_find_tmp() { ph_each_tmp ph_has_tmp "$1"; }

ph_remove_tmp() { if ph_find_tmp "$1"; then rm -rf "$playhook_tmp"; fi; }
