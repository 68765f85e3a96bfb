#!/bin/sh
set -e
[ "$1" = configure ] || exit 0
getent passwd playhook >/dev/null || useradd --system --user-group --home-dir /var/lib/playhook --shell /usr/sbin/nologin playhook
install -d -m 700 -o playhook -g playhook /var/lib/playhook
if [ -d /run/systemd/system ]; then
  systemctl daemon-reload
  systemctl try-restart playhook
fi
