# shellcheck shell=sh
# ph_print prints its argument, with \0nnn for any byte. It is built in, so the text is in no process's arguments.

case ${KSH_VERSION-} in
  *'PD KSH'* | *MIRBSD*) ph_print() { print -n -- "$1"; } ;;
  *) ph_print() { printf %b "$1"; } ;;
esac
