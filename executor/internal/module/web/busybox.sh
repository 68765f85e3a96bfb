# shellcheck shell=sh disable=SC2154
# BusyBox's wget takes a URL and headers only as arguments. So here the shell speaks HTTP itself, over a connection
# whose program is told no more than a host and a port.

# send_with_busybox OUTPUT
send_with_busybox() {
  exchange "$1" '' || return
  if [ "$status" = 401 ] && [ -n "$private" ] && [ -n "$busybox_login" ]; then
    case $(header www-authenticate) in
      *[Bb][Aa][Ss][Ii][Cc]*) exchange "$1" "$busybox_login" || return ;;
      [Dd][Ii][Gg][Ee][Ss][Tt]*) fail "The host's BusyBox cannot do Digest authentication: install curl" ;;
    esac
  fi
  find_location
}

# exchange OUTPUT AUTHORIZATION works in a subshell, which keeps the variables of all that follows to itself.
exchange() {
  silent=$playhook_tmp/silent
  if (converse "$@") 2>"$errors.all"; then
    status=$(sed -n 's/^HTTP[^ ]* \([0-9]*\).*/\1/p' "$headers" | tail -n 1)
    return
  fi
  if [ -e "$silent" ]; then echo 'timed out'; else first_complaint; fi >"$errors"
  return 1
}

# The first complaint names the cause, once openssl's remarks are left out.
first_complaint() { grep -v -e ^depth= -e '^Connecting to' -e SSL_get_servername "$errors.all" | sed 1q; }

converse() {
  message=$playhook_tmp/message pipe=$playhook_tmp/pipe cr=$(printf '\r')
  find_route
  write_message "$2" >"$message" && : >"$1" && rm -f "$pipe" && mkfifo "$pipe" || exit
  connect 5>"$pipe" 4<"$message" >/dev/null &
  connection=$!
  watch_for_silence "$1" >/dev/null 2>&1 &
  watcher=$!
  read_answer "$1" <"$pipe" && [ ! -e "$silent" ]
  complete=$?
  kill "$watcher" ${connection:+"$connection"} 2>/dev/null
  [ "$complete" = 0 ] || fail "The server's answer is incomplete, or is not HTTP"
}

# split_address URL DEFAULT_PORT sets address, and its host and port. A redirect must not make those look like options.
split_address() {
  address=$(authority "$1") port=$2
  address=${address##*@}
  case ${address##*]} in *:*) host=${address%:*} port=${address##*:} ;; *) host=$address ;; esac
  host=${host#\[} && host=${host%]}
  case $host in '' | -* | *[!A-Za-z0-9._:-]*) fail "Invalid host name: $host" ;; esac
  case $port in '' | *[!0-9]*) fail "Invalid port: $port" ;; esac
}

# find_route sets the site and its name, and the host and port to dial, which may be those of a proxy.
find_route() {
  scheme=${url%%://*} proxy_login=
  case $scheme in
    http) proxy=${http_proxy-} && split_address "$url" 80 ;;
    https) proxy=${https_proxy:-${HTTPS_PROXY-}} && split_address "$url" 443 && find_tls ;;
    *) fail "The host's BusyBox cannot do URLs other than HTTP: install curl" ;;
  esac
  site=$address site_name=$host
  case $host in *:*) site_end=[$host]:$port ;; *) site_end=$host:$port ;; esac
  if [ -z "$use_proxy" ] || is_exempt; then proxy=; fi
  [ -n "$proxy" ] || return 0
  case $proxy in http://*) ;; *://*) fail "The host's BusyBox cannot use a ${proxy%%://*} proxy: install curl" ;; esac
  split_address "$proxy" 80
  case $proxy in *@*) proxy_login=$(authority "$proxy") && proxy_login=$(basic_login "${proxy_login%@*}") ;; esac
}

is_exempt() (
  IFS=', '
  set -f
  # shellcheck disable=SC2086 # it is a list
  for entry in ${no_proxy:-${NO_PROXY-}}; do
    case $entry in '*' | "$site_end") exit 0 ;; esac
    case .$site_name in *."${entry#.}") exit 0 ;; esac
  done
  exit 1
)

# basic_login USER:PASSWORD takes them as a URL has them.
basic_login() {
  rest=$1
  printf 'Basic '
  while :; do
    printf %s "${rest%%\%[0-9A-Fa-f][0-9A-Fa-f]*}"
    case $rest in *%[0-9A-Fa-f][0-9A-Fa-f]*) ;; *) break ;; esac
    rest=${rest#"${rest%%\%[0-9A-Fa-f][0-9A-Fa-f]*}"%}
    printf %b "\\0$(printf %o "0x${rest%"${rest#??}"}")"
    rest=${rest#??}
  done | base64 | tr -d '\n'
}

# Alpine's ssl_client validates certificates unless it gets -I. BusyBox's own has no such option, and never validates.
find_tls() {
  if has openssl; then
    tls=openssl
  elif ssl_client -h 2>&1 | grep -q -F '[-I]'; then
    if [ -n "$validate" ]; then tls=ssl_client; else tls='ssl_client -I'; fi
  elif [ -z "$validate" ]; then
    tls='busybox ssl_client'
  else
    fail "The host's BusyBox cannot validate certificates: install curl"
  fi
}

# write_message AUTHORIZATION
write_message() {
  path=${url#*://}
  path=${path#"${path%%[/?#]*}"}
  path=$(printf '/%s\n' "${path#/}" | sed "s/#.*//; s/ /%20/g; s/$cr/%0D/g")
  [ "$scheme" = https ] || [ -z "$proxy" ] || path=http://$site$path
  given=$busybox_common${private:+$busybox_private}${first:+$busybox_first}${body:+$busybox_body}
  printf '%s %s HTTP/1.1\r\n' "$method" "$path"
  unless_given Host "$site"
  printf %s "$given"
  unless_given Connection close
  unless_given Authorization "$1"
  [ "$scheme" = https ] || unless_given Proxy-Authorization "$proxy_login"
  if [ -n "$body" ]; then
    unless_given Content-Type application/x-www-form-urlencoded
    unless_given Content-Length "$(($(wc -c <"$body")))"
  else
    case $method in POST | PUT | PATCH) unless_given Content-Length 0 ;; esac
  fi
  printf '\r\n'
  [ -z "$body" ] || cat <"$body"
}

# unless_given NAME VALUE prints a header that has a value.
unless_given() { [ -z "$2" ] || printf %s "$given" | grep -q -i "^$1:" || printf '%s: %s\r\n' "$1" "$2"; }

# connect becomes a program that sends descriptor 4 to the site, and writes the answer to descriptor 5.
# By itself nc would close half of the connection after the request, which servers take for giving up.
# BusyBox's cat would copy with sendfile, which locks the pipe while it waits for the site.
# shellcheck disable=SC2016
connect() {
  if [ "$scheme" = http ]; then
    set -- 'trap "kill \$!; exit" TERM; dd bs=16384 <&4 2>/dev/null 5>&- & wait; exec dd bs=65536 >&5 2>/dev/null'
  elif [ "$tls" = openssl ]; then
    connect_with_openssl
  else
    set -- "${proxy:+$(tunnel_script); }"'exec $0 -s 3 -n "$1" 3<&0 <&4 >&5' "$tls" "$site_name"
    export PLAYHOOK_SITE="$site_end" PLAYHOOK_PROXY_HEADER="${proxy_login:+Proxy-Authorization: $proxy_login\\r\\n}"
  fi
  exec busybox nc "$host" "$port" -e sh -c "$@"
}

# shellcheck disable=SC2016
tunnel_script() {
  printf %s 'printf "CONNECT %s HTTP/1.1\r\nHost: %s\r\n%b\r\n" "$PLAYHOOK_SITE" "$PLAYHOOK_SITE" "$PLAYHOOK_PROXY_HEADER"
    read -r _ code _
    case $code in 2??*) ;; *) echo "Tunnel connection failed: $code" >&2 && exit 1 ;; esac
    while read -r line && [ "${#line}" -gt 1 ]; do :; done'
}

connect_with_openssl() {
  [ -z "$proxy_login" ] || fail "The host's openssl would show the proxy's login to other users: install curl"
  case $site_name in
    *:*) check=-verify_ip && set -- ;;
    *[!0-9.]*) check=-verify_hostname && set -- -servername "$site_name" ;;
    *) check=-verify_ip && set -- ;;
  esac
  [ -z "$validate" ] || set -- "$@" -verify_return_error "$check" "$site_name"
  case $host in *:*) host=[$host] ;; esac
  [ -z "$proxy" ] || set -- "$@" -proxy "$host:$port"
  exec openssl s_client -quiet -verify_quiet -nocommands -connect "$site_end" "$@" <&4 >&5
}

# watch_for_silence OUTPUT ends the connection once nothing has been sent or received for the timeout.
watch_for_silence() {
  quiet=0 seen=
  while [ "$timeout" -gt 0 ] && sleep 1 && kill -0 "$connection"; do
    progress=$(stat -c %s "$headers" "$1"; cat "/proc/$connection/fdinfo/4")
    if [ "$progress" = "$seen" ]; then quiet=$((quiet + 1)); else quiet=0 seen=$progress; fi
    [ "$quiet" -lt "$timeout" ] || { : >"$silent" && kill "$connection"; }
  done
}

# read_answer OUTPUT
read_answer() {
  code=100
  while [ "$code" -lt 200 ]; do read_head >>"$headers" || return; done
  case $method:$code in HEAD:* | *:204 | *:304) return 0 ;; esac
  size=0 length=$(header content-length)
  case $(header transfer-encoding):$length in
    *[Cc][Hh][Uu][Nn][Kk][Ee][Dd]:*) read_chunks "$1" ;;
    # Many servers end TLS without notice, so only a plain connection tells whether it broke.
    :) cat >"$1" && { [ "$scheme" = https ] || wait "$connection"; } && connection= ;;
    :*[!0-9]* | ?*:*) return 1 ;;
    *) read_bytes "$1" "${length#"${length%%[!0]*}"}" ;;
  esac
}

read_line() { IFS= read -r line && line=${line%"$cr"}; }

read_head() {
  read_line || return
  case $line in HTTP/1.?\ [1-9][0-9][0-9] | HTTP/1.?\ [1-9][0-9][0-9]\ *) ;; *) return 1 ;; esac
  code=${line#* } && code=${code%% *}
  while [ -n "$line" ]; do
    printf '%s\n' "$line"
    read_line || return
  done
}

read_chunks() {
  while read_line; do
    line=${line%%[; ]*}
    case $line in '' | *[!0-9A-Fa-f]*) return 1 ;; *[!0]*) ;; *) return 0 ;; esac
    read_bytes "$1" "0x$line" && read_line && [ -z "$line" ] || return
  done
  return 1
}

# read_bytes OUTPUT COUNT adds to OUTPUT, whose length is $size. dd never reads ahead, but a pipe may give it short blocks.
read_bytes() {
  end=$((size + ${2:-0}))
  while [ "$size" -lt "$end" ]; do
    had=$size block=$((end - size > 65536 ? 65536 : end - size))
    dd bs="$block" count=$(((end - size) / block)) >>"$1" 2>"$errors.dd" || { cat "$errors.dd" >&2 && return 1; }
    size=$(stat -c %s "$1") && [ "$size" -gt "$had" ] || return
  done
  [ "$size" = "$end" ]
}
