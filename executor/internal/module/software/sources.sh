# shellcheck shell=sh disable=SC2154

find_apt_files() {
  need apt-config
  eval "$(apt-config shell list Dir::Etc::SourceList/f lists Dir::Etc::SourceParts/d keyring Dir::Etc::Trusted/f keyrings Dir::Etc::TrustedParts/d)"
}

report_sources() {
  find_apt_files
  emit folder "$lists"
  for file in "$list" "$lists"*.list; do
    [ -f "$file" ] || continue
    field "file $file"
    cat "$file" || exit
  done
}

# report_keyrings [FILE] gives that keyring, or all that apt trusts.
report_keyrings() {
  if [ -n "$1" ]; then
    emit default "$1"
  else
    find_apt_files
    # An apt without apt-key no longer reads the single keyring.
    if has apt-key; then emit default "$keyring"; else emit folder "$keyrings"; fi
    set -- "$keyring" "$keyrings"*.gpg "$keyrings"*.asc
  fi
  for file; do
    [ -f "$file" ] || continue
    field "file $file"
    base64 <"$file" || exit
  done
}
