# shellcheck shell=sh disable=SC2154

# make_virtualenv COMMAND...
make_virtualenv() {
  [ -e "$virtualenv/bin/activate" ] && return
  emit created
  [ -z "$check" ] || exit 0
  need "$1"
  field output
  "$@" "$virtualenv"
}

# run_pip ARGUMENT...
run_pip() {
  if [ -n "$virtualenv" ]; then
    set -- "$virtualenv/bin/pip" "$@"
  elif [ -n "$executable" ]; then
    need "$executable"
    set -- "$executable" "$@"
  elif has "$python" && "$python" -c 'import importlib.util, sys; sys.exit(not importlib.util.find_spec("pip"))' 2>/dev/null; then
    set -- "$python" -m pip "$@"
  elif has pip3; then
    set -- pip3 "$@"
  else
    fail "Unable to find any of pip3 to use.  pip needs to be installed."
  fi
  field "$into"
  LANGUAGE=en PIP_NO_INPUT=1 PIP_DISABLE_PIP_VERSION_CHECK=1 "$@"
}

# list_into FIELD
list_into() { into=$1 && run_pip freeze --all && into=output; }

# run_pip_with_settings gives this one call the attachment pip.conf.
run_pip_with_settings() {
  [ -z "${PIP_CONFIG_FILE-}" ] ||
    fail "With --isolated and PIP_CONFIG_FILE, pip would show its index and proxy to other users: move them from extra_args to that file"
  export PIP_CONFIG_FILE="$playhook_tmp/pip.conf"
  run_pip "$@" && unset PIP_CONFIG_FILE
}
