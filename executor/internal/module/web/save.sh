# shellcheck shell=sh disable=SC2154
# These run inside a remotefile.Change, and use its functions. They read target, link, uid, gid, mode, backup_wanted and unsafe.

# use_tmp_dest FOLDER moves the download there.
use_tmp_dest() {
  [ -e "$1" ] || fail "$1 directory does not exist."
  [ -d "$1" ] || fail "$1 is a file but should be a directory."
  download=$(mktemp "$1/.download.XXXXXX") || exit
  trap 'rm -rf "$download" ${staging:+"$staging"}' EXIT
}

# sum_of ALGORITHM FILE
sum_of() {
  if has "$1sum"; then sum=$("$1sum" <"$2"); else sum=$(openssl dgst -r "-$1" <"$2"); fi || exit
  sum=${sum%% *}
}

# verify ALGORITHM SUM
verify() {
  sum_of "$1" "$download"
  [ "$sum" = "$2" ] || fail "The checksum for $target did not match $2; it was $sum."
}

# name_target puts the server's name for the file after the folder in $target.
name_target() {
  name=$(header content-disposition)
  case $name in
    *filename=\"*) name=${name#*filename=\"} && name=${name%%\"*} ;;
    *filename=*) name=${name#*filename=} && name=${name%%;*} ;;
    *) name=${url%%[?#]*} && name=${name#*://} && name=${name#"${name%%/*}"} ;;
  esac
  name=${name##*/}
  case $name in '' | . | ..) name=index.html ;; esac
  target=${target%/}/$name
}

set_attributes() {
  [ "$uid" = -1 ] || try 'chown failed' chown "$uid" "$1"
  [ "$gid" = -1 ] || try 'chgrp failed' chgrp "$gid" "$1"
  [ -z "$mode" ] || try 'chmod failed' chmod -- "$mode" "$1"
}

# find_attributes FILE sets attributes to its mode, and owner to uid:gid.
find_attributes() {
  get_stat "$1" || exit
  attributes=${stat%%:*} owner=${stat#*:}
  owner=${owner%":${owner#*:*:}"}
}

fix_attributes() {
  find_attributes "$target"
  before=$attributes:$owner
  set_attributes "$target"
  find_attributes "$target"
  [ "$before" = "$attributes:$owner" ] || emit changed
}

# save TEMP_NAME puts the download at $target, if it differs from what is there.
save() {
  sum_of sha1 "$download"
  emit checksum_src "$sum"
  if [ -f "$target" ] && [ ! -L "$target" ]; then
    new=$sum
    sum_of sha1 "$target"
    emit checksum_dest "$sum"
    [ "$sum" = "$new" ] && fix_attributes && return
  fi
  case $download in /*) ;; *) download=$PWD/$download ;; esac
  target=${link:-$target}
  stage "$target" "$1" "$unsafe"
  cat "$download" >new || exit
  if [ -f "$dest" ] && [ ! -L "$dest" ]; then
    find_attributes "$dest"
    inherit new "$owner"
    chmod "$(printf %o $((0x$attributes & 07777)))" new || exit
    [ -z "$backup_wanted" ] || back_up "$dest"
  fi
  set_attributes new
  put new "$unsafe"
  unstage
  [ -n "${owner-}" ] || label
  emit changed
}

report_target() {
  describe "$target"
  emit dest "$target"
}
