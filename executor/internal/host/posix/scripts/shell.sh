# shellcheck shell=sh disable=SC2154,SC3013,SC3067
# The functions of a kept shell. They add no fork to a command. ph_nonce is set before.
#
# Commands share the shell's streams and its process group. That is safe only while no earlier command has left
# a process behind, so a shell that finds one says so and exits.
#
# The shell's own descriptors are 3 (settings.sh), 4 (the session's stderr), 5 (its own remarks) and 7 to 9 (record.sh).
# Where only built-in commands run, stderr is silenced by closing it, which costs less than opening /dev/null.

exec 4>&2 2>/dev/null

# A shell reports a child's death by a signal only on its stderr, so that is made a pipe that it can read.
exec 5<<END
primer
END
read -r ph_line <&5
ph_hears=
command exec 2>>/proc/self/fd/5 && [ /proc/self/fd/2 -ef /proc/self/fd/5 ] && ph_hears=1

# ph_enter gives a subshell the session's streams. Opened afresh, they keep no O_NONBLOCK from an earlier command.
# The kernel has the shell's own entries in /proc at hand, where it would have to make those of each subshell.
ph_self=/proc/self
[ ! /proc/$$ -ef /proc/self ] || ph_self=/proc/$$
ph_reopens=
[ -p /proc/self/fd/1 ] && { true 6>/proc/self/fd/1 7>/proc/self/fd/4; } 2>/dev/null && ph_reopens=1
if [ "$ph_reopens" ]; then
  ph_enter() { exec >"$ph_self/fd/1" 2>"$ph_self/fd/4" 3<&- 4>&- 5<&- 7>&- 8>&- 9>&-; }
else
  ph_enter() { exec 2>&4 3<&- 4>&- 5<&- 7>&- 8>&- 9>&-; }
fi

ph_read_newest_pid() {
  ph_newest=0
  read -r ph_line ph_line ph_line ph_line ph_newest </proc/loadavg
}

ph_read_session() {
  read -r ph_line <"/proc/$1/stat" || return
  ph_line=${ph_line##*) }
  ph_line=${ph_line#* * * }
  ph_session=${ph_line%% *}
}

ph_own_session=
ph_is_ours() {
  if [ ! "$ph_own_session" ]; then
    ph_read_session $$ || return 0
    ph_own_session=$ph_session
  fi
  ph_read_session "$1" || return
  [ "$ph_session" = "$ph_own_session" ] && return
  for ph_fd in "/proc/$1/fd/"*; do
    if [ "$ph_fd" -ef /proc/$$/fd/1 ] || [ "$ph_fd" -ef /proc/$$/fd/4 ]; then return; fi
  done
  return 1
}

# ph_is_alone looks at each process made since the command began. Where it cannot tell, the answer is no.
# So it is on a busy host, where a new shell costs less than looking at them all.
ph_is_alone() {
  ph_pid=$ph_newest ph_looks=32
  ph_limit=$((ph_pid + 2000))
  ph_read_newest_pid && [ "$ph_newest" -gt "$ph_pid" ] || return
  # A single new process was the command itself.
  [ "$ph_newest" != $((ph_pid + 1)) ] || return 0
  while [ "$ph_pid" -lt "$ph_newest" ]; do
    [ "$ph_newest" -lt "$ph_limit" ] || return
    ph_pid=$((ph_pid + 1))
    if [ -d "/proc/$ph_pid" ]; then
      ph_looks=$((ph_looks - 1))
      if [ $ph_looks -lt 0 ] || ph_is_ours "$ph_pid"; then return 1; fi
    fi
    # A process may have forked and exited meanwhile.
    [ "$ph_pid" -lt "$ph_newest" ] || ph_read_newest_pid
  done
  [ "$ph_pid" = "$ph_newest" ]
}

# ph_note_status keeps a command's exit status, as minus the signal if one killed it.
ph_note_status() {
  ph_status=$1
  [ "$1" -gt 128 ] && [ "$ph_hears" ] || return 0
  echo "$ph_nonce" >&2
  while read -r ph_line <&5 && [ "$ph_line" != "$ph_nonce" ]; do
    ph_status=$((128 - $1))
  done
}

# ph_mark TRAILER [SERIAL] ends a reply on both streams.
ph_mark() {
  printf '\036%s\n' "$ph_nonce${2-}" >&4
  printf '\036%s%s\n' "$ph_nonce${2-}" "$1"
}

ph_reply() { ph_mark "$ph_status stays"; }

# ph_ready ends the reply to a request that has prepared the shell.
ph_ready() { ph_mark '0 stays'; }

ph_reply_and_exit() {
  ph_mark "$ph_status exits"
  exit
}

ph_reply_if_alone() {
  ph_is_alone 2>&- || ph_reply_and_exit
  ph_reply
}

# With setsid, a job is in a session of its own by the time that its launch is confirmed.
ph_reply_after_launch() {
  if command -v setsid >/dev/null; then ph_reply; else ph_reply_if_alone; fi
}

# ph_refuse [SERIAL] answers a request that has not run, and never will in this shell.
ph_refuse() {
  ph_mark '0 refuses' "${1-}"
  exit
}

# ph_erase FOLDER SERIAL WHOLE erases the record of a released command. See record.sh.
ph_erase() {
  [ -O "$1/started" ] && read -r ph_line _ <"$1/started" && [ "$ph_line" -le "$2" ] || return 0
  if [ "$3" ] || { [ -e "$1/fence" ] && read -r ph_line <"$1/fence" && [ "$ph_line" = "$2" ]; }; then
    # A shell that is refusing a late command may add a file meanwhile.
    rm -rf "$1" || rm -rf "$1"
  else
    true >"$1/out"
    true >"$1/err"
  fi
} 2>/dev/null
