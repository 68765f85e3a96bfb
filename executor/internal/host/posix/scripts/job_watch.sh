# shellcheck shell=sh disable=SC2154
# Makes a kept shell the watcher of jobs. Follows job_find.sh.

# The listeners go when the connection does.
trap 'kill 0' EXIT

# ph_watch NUMBER prints NUMBER when the job's supervisor has gone. Opening the FIFO both ways first cannot block.
# shellcheck disable=SC2094
ph_watch() {
  jobs >/dev/null
  {
    ph_find_job && [ -p "$ph_job/alive" ] && command exec 6<>"$ph_job/alive" <"$ph_job/alive" 6>&- && read -r _
    echo "$1"
  } 2>/dev/null 4>&- &
}
