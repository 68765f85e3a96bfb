package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"reflect"
	"strings"

	"github.com/playhook/playhook/executor"
	"github.com/playhook/playhook/internal/layout"
)

// runCmd has ansible-playbook's flags.
type runCmd struct {
	Playbooks []string `arg:"" name:"playbook" help:"The playbooks, which run in order. --syntax-check takes folders too."`

	Inventory       []string `short:"i" aliases:"inventory-file" sep:"none" placeholder:"SOURCE" help:"An inventory file or folder, or a list of hosts with a comma."`
	ExtraVars       []string `short:"e" sep:"none" placeholder:"VARS" help:"Variables as key=value, JSON or YAML, or @file."`
	Limit           *string  `short:"l" placeholder:"PATTERN" help:"Narrow every play to these hosts."`
	Tags            []string `short:"t" placeholder:"TAG" help:"Run only the tasks with these tags."`
	SkipTags        []string `placeholder:"TAG" help:"Leave out the tasks with these tags."`
	StartAtTask     string   `placeholder:"NAME" help:"Start at the task with this name."`
	Check           bool     `short:"C" help:"Change nothing, and tell what would change."`
	Diff            bool     `short:"D" help:"Show how files change."`
	Forks           *int     `short:"f" placeholder:"N" help:"Hosts at work at once (default: ansible.cfg's, else 50)."`
	ForceHandlers   bool     `help:"Run notified handlers even on hosts that have failed."`
	KeepRemoteFiles bool     `help:"Keep modules' temporary folders on the hosts."`
	Verbose         int      `short:"v" type:"counter" help:"Show results; more with -vv. -vvv traces dials, scripts and round trips."`
	Settle          bool     `help:"Wait for detached jobs too, and exit 2 if one fails."`

	SyntaxCheck bool `group:"Look without running" help:"Report every problem, and what is native, goes through Ansible or cannot run."`
	ListHosts   bool `group:"Look without running" help:"List each play's hosts."`
	ListTasks   bool `group:"Look without running" help:"List the tasks that would run."`
	ListTags    bool `group:"Look without running" help:"List each play's tags."`

	Connection   string `group:"Connection" short:"c" placeholder:"TYPE" complete:"ssh,local" help:"ssh or local."`
	User         string `group:"Connection" short:"u" placeholder:"USER" help:"Log in as this user."`
	Become       bool   `group:"Connection" short:"b" help:"Run tasks as another user."`
	BecomeUser   string `group:"Connection" placeholder:"USER" help:"That user (default: root)."`
	BecomeMethod string `group:"Connection" placeholder:"METHOD" complete:"sudo,su,doas" help:"sudo, su or doas."`

	Crashed resumeFlags `embed:"" group:"After a crash"`
	Local   localFlags  `embed:"" group:"Only without --server"`
	Remote  remoteFlags `embed:"" group:"Through a service"`

	// adHoc, unless nil, takes the place of Playbooks.
	adHoc       *executor.AdHoc
	adHocLayout *layout.AdHoc
}

// backend is where a run happens: in this process, or in a service.
type backend interface {
	validate(context.Context) (executor.Report, error)
	// run prints what validate finds, and unless that is a fault, the run as it goes, recap and all.
	run(context.Context, *layout.Printer) (ending, error)
	close()
}

// ending is what decides the exit status.
type ending struct {
	succeeded, canceled bool
	stats               map[string]executor.HostStats
	// workflow says that steps have run, which have the stats.
	workflow bool
}

func (c *runCmd) Validate() error {
	switch {
	case c.Limit != nil && strings.Trim(*c.Limit, ",: \t") == "":
		return errors.New("--limit is empty, and would run on every host")
	case c.Forks != nil && *c.Forks < 1:
		return errors.New("--forks must be at least 1")
	case c.Remote.Server != "" && !isZero(c.Local):
		return errors.New("with --server, the service's stored credentials (--credential) take the place of keys, passwords and SSH options; see `playhook run --help`")
	case !isZero(c.Crashed) && (c.Remote.Server != "" || c.Check):
		return errors.New("--resume, --restart and --ignore-env are not for --server, which resumes by itself, or for --check")
	case c.Remote.Server == "" && !isZero(c.Remote.Request):
		return errors.New("--credential, --inventory-name, --label and --lock need --server")
	}
	return nil
}

func (c *runCmd) Run(ctx context.Context, std streams) error {
	printer := layout.New(std.out, layout.Options{
		Color: wantsColor(std.out), Width: widthOf(std.out), Verbosity: c.Verbose, Warnings: std.err, AdHoc: c.adHocLayout,
	})
	err := c.play(ctx, std, printer)
	if _, said := errors.AsType[exitCode](err); err == nil || said {
		return err
	}
	if ctx.Err() != nil {
		printer.Error(interrupted)
		return exitInterrupted
	}
	printer.Error(err.Error())
	return exitError
}

const interrupted = "User interrupted execution"

func (c *runCmd) play(ctx context.Context, std streams, printer *layout.Printer) error {
	for _, path := range c.Playbooks {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("the playbook: %s could not be found", path)
		}
	}
	if err := c.checkFolders(); err != nil {
		return err
	}
	open := c.openEmbedded
	if c.Remote.Server != "" {
		open = c.openRemote
	}
	b, err := open(ctx, std)
	if err != nil {
		return err
	}
	defer b.close()
	if listing := (layout.Listing{Hosts: c.ListHosts, Tasks: c.ListTasks, Tags: c.ListTags}); listing != (layout.Listing{}) {
		report, err := checked(ctx, b, printer)
		if err == nil && c.adHoc != nil {
			printer.Hosts(report.Hosts)
		} else if err == nil {
			printer.Outline(report.Plays, listing)
		}
		return err
	}
	if c.SyntaxCheck {
		return syntaxCheck(ctx, b, printer)
	}
	end, err := b.run(ctx, printer)
	if err != nil {
		return err
	}
	return end.status()
}

// checked validates, and prints the problems.
func checked(ctx context.Context, b backend, printer *layout.Printer) (executor.Report, error) {
	report, err := b.validate(ctx)
	if err != nil {
		return report, err
	}
	return report, printReport(printer, report)
}

func printReport(printer *layout.Printer, report executor.Report) error {
	for _, warning := range report.Warnings {
		printer.Warning(layout.Describe(warning))
	}
	for _, problem := range report.Errors {
		printer.Error(layout.Describe(problem))
	}
	if len(report.Errors) > 0 {
		return exitBadPlaybook
	}
	return nil
}

func (e ending) status() error {
	switch {
	case e.canceled:
		return exitInterrupted
	case e.succeeded:
		return nil
	case len(e.stats) == 0 && !e.workflow:
		return exitError
	}
	for _, host := range e.stats {
		if host.Unreachable > 0 {
			return exitUnreachable
		}
	}
	return exitHostFailed
}

func isZero(flags any) bool { return reflect.ValueOf(flags).IsZero() }

// orZero is the value of a flag that may not have been given.
func orZero[T any](flag *T) (value T) {
	if flag != nil {
		return *flag
	}
	return value
}
