# shellcheck shell=sh disable=SC2154,SC2034
# Makes a kept shell record its commands, so that a later login finds their results. The engine sets ph_max_blocks.
#
# Two relays, which serve all of the shell's commands, copy the output to the session and to files, and go on when
# the session has gone. So a recorded command costs no fork more than another. The shell's folder has:
#   alive     a FIFO that the shell holds open
#   started   "SERIAL OUT ERR SHELL RELAY RELAY" of the latest command, which is written before it starts
#   ended     "SERIAL STATUS" of the latest command that has ended; the status is "refused" if it never ran
#   out, err  that command's reply, as the engine gets it, after the first OUT or ERR bytes. A relay keeps its place
#             when its file is emptied, so what it stores late of an earlier reply cannot be taken for this one.
#   input     its input, if that is large, until it starts
#   fence     the serial of a command whose recovery has begun, so that no command may start any more

# Commands write to pipes, since `>/dev/stderr` would empty a file. tee goes on when one of its outputs fails.
ph_relay() {
  trap '' HUP PIPE XFSZ
  ulimit -f "$ph_max_blocks"
  exec tee "$ph_folder/$1" <"$ph_folder/$1.pipe" 2>/dev/null 3<&- 4>&- 5<&- 7>&-
}

ph_open_record() {
  command -v tee >/dev/null && ph_make_folder out.pipe err.pipe || return 0
  echo 0 >"$ph_folder/started"
  ph_relay out &
  ph_out_relay=$!
  ph_relay err >&4 &
  ph_err_relay=$!
  exec 8>"$ph_folder/out.pipe" 9>"$ph_folder/err.pipe"
  # An answer that has come through the relays shows that they run.
  # shellcheck disable=SC2317
  ph_ready() { ph_mark '0 stays' >&8 4>&9; }
  ph_read_boot
  printf '\000folder\000%s\000boot\000%s' "$ph_folder" "$ph_boot"
}

ph_is_fenced() { [ -e "$ph_folder/fence" ]; }

# ph_claim SERIAL OUT ERR [FILE...] empties the files, and fails if the command must not start.
# The shell claims and then looks for a fence, and a recovery fences and then looks for a claim, so one sees the other.
# Both notes are overwritten in place, since some file systems write out an emptied file as soon as it is closed.
ph_claim() {
  # The relays have only just answered before the first command. Somebody may have killed one since.
  [ "$1" = 1 ] || { [ -e "/proc/$ph_out_relay/fd/0" ] && [ -e "/proc/$ph_err_relay/fd/0" ]; } || exit
  [ -e "$ph_folder/started" ] && echo "$1 $2 $3 $$ $ph_out_relay $ph_err_relay" 1<>"$ph_folder/started" || return
  if ph_is_fenced; then
    echo "$1 refused" 1<>"$ph_folder/ended"
    return 1
  fi
  shift 3
  for ph_file; do true >"$ph_folder/$ph_file"; done
  return 0
} 2>&-

# ph_end SERIAL stores the status and ends the reply. It fails if the shell must exit.
ph_end() {
  ph_fate=exits
  if echo "$1 $ph_status" 1<>"$ph_folder/ended" && ph_is_alone && ! ph_is_fenced; then ph_fate=stays; fi
  ph_mark "$ph_status $ph_fate" "$1."
  [ $ph_fate = stays ]
} 2>&-

# ph_leave exits when the relays have. If a daemon keeps their pipes, they are killed soon after the engine has gone.
ph_leave() {
  exec 6<&0 >/dev/null 4>&- 7>&- 8>&- 9>&-
  trap : ALRM
  { read -r ph_line <&6; sleep 1; kill -ALRM $$; } &
  wait "$ph_out_relay" "$ph_err_relay"
  [ $? -le 128 ] || kill -KILL "$ph_out_relay" "$ph_err_relay"
  kill -KILL $!
  exit
}
