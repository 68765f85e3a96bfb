# shellcheck shell=sh disable=SC2154
# Each entry ends in two slashes, which no name holds.
if stat -c %s / >/dev/null 2>&1; then
  format_flag=-c format=$gnu_format%n//
else
  format_flag=-f format=$bsd_format%N//
fi

# list FIND_OPTION STAT_OPTION EXPRESSION... describes what is below the working folder.
# What cannot be read is left out, and named on stderr.
list() {
  find_option=$1 stat_option=$2
  shift 2
  find "$find_option" . "$@" -exec stat ${stat_option:+"$stat_option"} "$format_flag" "$format" {} +
}
