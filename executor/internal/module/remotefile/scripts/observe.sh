# shellcheck shell=sh disable=SC2154
# observe PATH INSIDE FOLLOW OWNER GROUP CONTENT_LIMIT ALGORITHM ONLY_SIZE prints NUL-separated names and values.
# It leaves the path in $file. Only stat is forked for a small file whose owner and group are right.
observe() {
  file=$1
  if [ -n "$2" ]; then
    case $1 in */) file=$1$2 ;; *) [ -d "$1" ] && file=$1/$2 ;; esac
    [ "$file" = "$1" ] || printf 'inside\0\0'
  fi
  printf 'path\0%s\0umask\0' "$file"
  umask
  printf '\0'
  case $file in -*) file=./$file ;; esac
  [ -L "$file" ] && observe_link "$3"
  stat=
  if [ -e "$file" ] || [ -L "$file" ]; then
    get_stat "$file" || exit
    printf 'stat\0%s\0' "$stat"
    [ -r "$file" ] && printf 'readable\0\0'
    [ -w "$file" ] && printf 'writable\0\0'
    [ -x "$file" ] && printf 'executable\0\0'
  else
    observe_ancestor
  fi
  case $4 in '') ;; *) case $stat in *:"$4":*:) ;; *) look_up uid passwd "$4" ;; esac ;; esac
  case $5 in '') ;; *) case $stat in *:"$5":) ;; *) look_up gid group "$5" ;; esac ;; esac
  if [ -f "$file" ] && [ ! -L "$file" ] && [ -r "$file" ]; then
    size=${stat#*:*:*:}
    size=${size%%:*}
    if [ "$size" -le "$6" ]; then
      observe_content
    elif [ -n "$7" ] && [ "${8:-$size}" = "$size" ]; then
      observe_checksum "$7"
    fi
  fi
}

observe_link() {
  printf 'target\0'
  readlink -n "$file"
  printf '\0'
  [ -e "$file" ] || printf 'dangling\0\0'
  [ -n "$1" ] || return
  get_stat "$file" || exit
  # The dot keeps a name's final newlines.
  real=$(readlink -fn "$file" 2>/dev/null && echo .)
  [ -n "$real" ] && file=${real%.}
  printf 'link\0%s\0real\0%s\0' "$stat" "$file"
}

observe_ancestor() {
  up=$file
  until [ -e "$up" ]; do
    case $up in ?*/*) up=${up%/*} ;; /*) up=/ ;; *) up=. && break ;; esac
  done
  printf 'ancestor\0%s\0' "$up"
  if [ ! -d "$up" ]; then
    printf 'blocked\0Not a directory\0'
  elif [ ! -x "$up" ]; then
    printf 'blocked\0Permission denied\0'
  fi
}

look_up() {
  { entry=$(exec getent "$2" "$3"); } 2>/dev/null
  if [ -z "$entry" ] && [ -r "/etc/$2" ]; then
    while IFS= read -r line; do
      case $line in "$3":*) entry=$line && break ;; esac
    done <"/etc/$2"
  fi
  entry=${entry#*:*:}
  [ -z "$entry" ] && [ "$1" = uid ] && entry=$(id -u -- "$3" 2>/dev/null)
  printf '%s\0%s\0' "$1" "${entry%%:*}"
}

observe_content() {
  [ "$size" -gt "$quick_size" ] && printf 'slow\0\0' && return
  printf 'content\0'
  # read takes a system call for each byte, and drops NULs: the length shows whether it got everything.
  if [ "$size" -gt 0 ] && [ "$size" -le 2048 ]; then
    text=
    while IFS= read -r line; do
      text="$text$line
"
    done <"$file"
    text=$text$line
    [ "${#text}" = "$size" ] && printf %s "$text" && return
  fi
  cat <"$file" || exit
}
