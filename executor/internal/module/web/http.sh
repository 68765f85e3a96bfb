# shellcheck shell=sh disable=SC2154
# A request is an attachment that sets url, method and follow, and for each client four sets of options:
# common, private (for the first URL's host only), first (not for redirects) and body.
# Options reach the client in a file or on its input, since anybody may read a program's arguments.

# http REQUEST OUTPUT sets status, which is -1 if no answer came, and url. It keeps every answer's headers.
http() {
  # shellcheck source=/dev/null
  . "$playhook_tmp/$1"
  headers=$playhook_tmp/headers errors=$playhook_tmp/errors hops=0 private=1 first=1
  : >"$headers"
  find_client
  while :; do
    : >"$2" || exit
    "send_with_$client" "$2" || status=-1
    may_follow || break
    case $status:$method in
      30[78]:*) ;;
      301:POST | 30[23]:*) [ "$method" = HEAD ] || method=GET; body= ;;
      *) body= ;;
    esac
    [ "$(authority "$url")" = "$(authority "$location")" ] || private=
    case $url:$location in https:*:http://*) private= ;; esac
    url=$location first='' hops=$((hops + 1))
  done
  case $status:$url in 000:file:* | 2??:ftp*) status=200 ;; esac
  if [ -n "$decompress" ] && [ -s "$2" ] && [ "$(header content-encoding)" = gzip ]; then
    gzip -dc <"$2" >"$2.plain" && mv -f "$2.plain" "$2" || exit
  fi
}

find_client() {
  if has curl; then
    client=curl
    return
  fi
  case $(wget --version 2>/dev/null) in
    "GNU Wget "*) client=wget refusal=$wget_refusal ;;
    *)
      busybox nc --help 2>&1 | grep -q -e '-e PROG' || fail "The host needs curl, GNU wget or BusyBox's nc to make HTTP requests"
      client=busybox refusal=$busybox_refusal
      ;;
  esac
  [ -z "$refusal" ] || fail "$refusal"
}

may_follow() {
  [ "$hops" -lt 10 ] || return
  case $location in http://* | https://* | ftp://*) ;; *) return 1 ;; esac
  case $status in 30[12378]) ;; *) return 1 ;; esac
  case $follow:$method:$status in
    all:* | safe:GET:* | safe:HEAD:* | urllib2:GET:* | urllib2:HEAD:* | urllib2:POST:30[123]) ;;
    *) return 1 ;;
  esac
}

authority() {
  set -- "${1#*://}"
  printf %s "${1%%[/?#]*}"
}

# header NAME prints a header of the last answer. NAME is in lower case.
header() {
  awk -v name="$1:" '
    { sub(/\r$/, "") }
    /^HTTP\// { found = "" }
    tolower(substr($0, 1, length(name))) == name { found = substr($0, length(name) + 1); sub(/^[ \t]*/, "", found) }
    END { print found }' "$headers"
}

send_with_curl() {
  if [ "$method" = HEAD ]; then set -- -o /dev/null --head; else set -- -o "$1" -X "$method"; fi
  [ -z "$body" ] || set -- "$@" --data-binary "@$body"
  [ -z "$netrc" ] || [ ! -r "${NETRC:-$HOME/.netrc}" ] || set -- "$@" --netrc-file "${NETRC:-$HOME/.netrc}"
  : >"$headers.last"
  answer=$(printf '%s\n' "url = $url" "$curl_common" "${private:+$curl_private}" "${first:+$curl_first}" "${body:+$curl_body}" |
    curl -q -K - "$@" -D "$headers.last" -b "$playhook_tmp/cookies" -c "$playhook_tmp/cookies" \
      -w '%{http_code} %{redirect_url}' 2>"$errors") || return
  status=${answer%% *} location=${answer#* }
  cat "$headers.last" >>"$headers"
}

send_with_wget() {
  printf '%s\n' "$url" >"$playhook_tmp/url"
  printf '%s\n' "$wget_common" "${private:+$wget_private}" "${first:+$wget_first}" "${body:+$wget_body}" >"$playhook_tmp/wgetrc"
  set -- -O "$1"
  [ "$method$body" = GET ] || set -- "$@" --method "$method"
  [ -z "$body" ] || set -- "$@" --body-file "$body"
  WGETRC=$playhook_tmp/wgetrc LC_ALL=C wget -S "$@" -i "$playhook_tmp/url" 2>"$errors.all"
  read_wget_log $? || return
  find_location
}

# find_location sets location to that header, as an absolute URL.
find_location() {
  location=$(header location)
  set -- "${url%%[?#]*}" "${url%%://*}://$(authority "$url")"
  case ${location%%[?#]*} in
    *://*) ;;
    '') location=${location:+$1$location} ;;
    //*) location=${url%%//*}$location ;;
    /*) location=$2$location ;;
    *) if [ "$1" = "$2" ]; then location=$2/$location; else location=${1%/*}/$location; fi ;;
  esac
}

# read_wget_log EXIT_STATUS
read_wget_log() {
  sed -n 's/^  \([^ ]\)/\1/p' "$errors.all" >>"$headers"
  grep -v '^ ' "$errors.all" | grep . | tail -n 1 >"$errors"
  status=$(sed -n 's/^  HTTP[^ ]* \([0-9]*\).*/\1/p' "$errors.all" | tail -n 1)
  # Success with a failing exit status is a body that was cut short.
  case $1:$status in *: | [1-9]*:2??) return 1 ;; esac
}

report_http() {
  emit status "$status"
  emit url "$url"
  field headers
  cat "$headers"
  field error
  [ "$status" != -1 ] || cat "$errors"
}

# download REQUEST OUTPUT fails unless it gets the file.
download() {
  http "$@"
  [ "$status" != -1 ] || fail "Failed to download $shown_url: $(cat "$errors")"
  [ "$status" = 200 ] || fail "Failed to download $shown_url: HTTP Error $status"
}
