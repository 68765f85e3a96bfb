package runstate

import "strings"

// sessionVariables match what differs between two terminals or logins of one user, and says nothing of what a run
// is to do. A pattern must not be so wide that it takes in a user's own name, as TERM* would TERMINATE.
// docs/cli.md lists them too.
var sessionVariables = strings.Fields(strings.Join([]string{
	// Shells. The working folder is part of the command.
	"_ SHLVL PWD OLDPWD SUDO_COMMAND SUDO_TTY STARSHIP_SESSION_KEY ATUIN_SESSION ATUIN_HISTORY_ID",
	// Any terminal, and colours.
	"TERM TERM_PROGRAM* TERM_SESSION_ID TERM_FEATURES TERMCAP TERMINFO* COLUMNS LINES WINDOWID GPG_TTY",
	"COLORTERM COLORFGBG LS_COLORS NO_COLOR ANSIBLE_*COLOR*",
	// Multiplexers. STY and WINDOW are screen's.
	"TMUX TMUX_* STY WINDOW ZELLIJ ZELLIJ_*",
	// Terminal programs.
	"ALACRITTY_* GHOSTTY_* GNOME_TERMINAL_* ITERM_* KITTY_* KONSOLE_* LC_TERMINAL* SHELL_SESSION_ID TERMINATOR_*",
	"VSCODE_* VTE_VERSION WEZTERM_* WSL_INTEROP WT_SESSION WT_PROFILE_ID XTERM_*",
	// sshd and agents.
	"SSH_CLIENT SSH_CONNECTION SSH_TTY SSH_USER_AUTH SSH_AUTH_SOCK SSH_AGENT_PID KRB5CCNAME MOTD_SHOWN",
	// Logins and desktops.
	"XDG_SESSION_* XDG_SEAT* XDG_VTNR DISPLAY WAYLAND_DISPLAY XAUTHORITY DBUS_SESSION_BUS_ADDRESS SESSION_MANAGER",
	"SECURITYSESSIONID XPC_*",
	// What systemd gives each start of a unit.
	"INVOCATION_ID JOURNAL_STREAM MANAGERPID SYSTEMD_EXEC_PID MEMORY_PRESSURE_*",
}, " "))
