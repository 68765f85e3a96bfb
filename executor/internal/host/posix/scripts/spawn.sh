# shellcheck shell=sh disable=SC2154,SC2034,SC3013
# Starts a recorded program without a subshell. Dash then uses vfork, which spares the copy of the shell: a quarter
# of what a short command costs its host. Other shells fork either way.
#
# Dash writes its remark on a death by a signal, such as "Killed", while its stderr is still the program's.
# A program that exits with 137 may have written the same, so the kernel's count of the shell's writes tells which it was.

# ph_count_writes sets ph_writes to the number of the shell's own writes, without those of its children.
# `read` would take a system call for each byte, and `.` takes one for all, so each label in the file is made a command.
ph_count_writes() { command . "/proc/$$/task/$$/io" 2>&-; }
ph_keep_writes() { ph_writes=$1; }

ph_spawns=
if [ /proc/$$/exe -ef /bin/dash ] && [ "$ph_self" != /proc/self ] && [ "$ph_reopens" ]; then
  alias rchar:=: wchar:=: syscr:=: syscw:=ph_keep_writes read_bytes:=: write_bytes:=: cancelled_write_bytes:=:
  ph_count_writes && ph_line=$ph_writes && echo >/dev/null && ph_count_writes && [ "$ph_writes" != "$ph_line" ] && ph_spawns=1
fi 2>/dev/null

# ph_can_spawn NAME fails unless the shell would take NAME for a program that exists.
ph_can_spawn() {
  [ "$ph_spawns" ] || return
  case $1 in */*) [ -f "$1" ] && [ -x "$1" ]; return ;; esac
  # The shell would prefer a built-in command or a function, or a place where it once found the program.
  hash -r
  ! PATH=/dev/null command -v -- "$1" >/dev/null || return
  ph_rest=$PATH:
  while [ "$ph_rest" ]; do
    ph_file=${ph_rest%%:*}/$1 ph_rest=${ph_rest#*:}
    [ -f "$ph_file" ] && [ -x "$ph_file" ] && return
  done
  return 1
}

# ph_spawn PROGRAM [ARGUMENT...] gives the program what ph_enter gives a subshell, and sets ph_status.
ph_spawn() {
  ph_count_writes
  "$@" </dev/null >"$ph_self/fd/1" 2>"$ph_self/fd/4" 3<&- 4>&- 5<&- 7>&- 8>&- 9>&-
  ph_status=$?
  hash -r
  [ "$ph_status" -gt 128 ] || return 0
  ph_line=$ph_writes
  ph_count_writes
  [ "$ph_writes" = "$ph_line" ] || ph_status=$((128 - ph_status)),remarked
}
