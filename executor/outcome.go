package executor

// Outcome is how a run ended.
type Outcome struct {
	// Succeeded means that it matched a host, and that none ended failed or unreachable.
	Succeeded bool
	// Canceled means that its context ended before its last task did.
	Canceled bool
	// Reason says why it failed, where no host's result does.
	Reason string
	// Hosts are all that it targeted.
	Hosts []string
	// FailedHosts ended failed or unreachable, or were stopped before their last task.
	FailedHosts []string
	Stats       map[string]HostStats
	// CustomStats is a JSON object of what set_stats collected, by host or under "_run". It may be empty.
	CustomStats []byte
}

// HostStats is one line of the recap.
type HostStats struct {
	OK          int `json:"ok"`
	Changed     int `json:"changed"`
	Failed      int `json:"failed"`
	Skipped     int `json:"skipped"`
	Unreachable int `json:"unreachable"`
	Rescued     int `json:"rescued"`
	Ignored     int `json:"ignored"`
}

// Report is what can be told of a Spec without running it.
type Report struct {
	// Errors stop it from running.
	Errors   []Problem
	Warnings []Problem
	// Hosts are those that its plays target, as far as is known before the run.
	Hosts []string
	Plays []PlayOutline
}

// Problem is a fault in a playbook or an inventory.
type Problem struct {
	File    string `json:"file"`
	Line    int    `json:"line"`
	Message string `json:"message"`
}

// PlayOutline is a play as --list-hosts and --list-tasks show it.
type PlayOutline struct {
	Playbook string
	Name     string
	Pattern  string
	Tags     []string
	Hosts    []string
	// Tasks are those that the Spec's tags select, without what dynamic includes would add.
	Tasks []TaskOutline
}

// TaskOutline is a task as --list-tasks shows it.
type TaskOutline struct {
	Name string
	Tags []string
}

// ModuleInfo describes a native module.
type ModuleInfo struct {
	Name       string
	Collection string
	Aliases    []string
	Summary    string
	Parameters []string
	CheckMode  bool
	Diff       bool
	Async      bool
}
