package posix

import (
	"embed"
	"fmt"

	"github.com/playhook/playhook/executor/internal/host"
	"github.com/playhook/playhook/executor/internal/host/script"
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

const (
	// maxRelayed is how much a shell's relay may have copied when a command starts.
	maxRelayed = 1 << 20
	// maxFileBlocks limits a file of output, in blocks of 512 bytes. It leaves room to tell that the output was longer.
	maxFileBlocks = (maxRelayed + host.MaxOutput + 4<<10) / 512
)

// The scripts share a shell with the modules' own, so all their names start with ph_.
var (
	printLibrary  = load("print.sh")
	tmpLibrary    = load("tmp.sh")
	killLibrary   = load("kill.sh")
	fifoLibrary   = load("fifo.sh")
	folderLibrary = load("folder.sh", fifoLibrary)
	limitLibrary  = script.Load(fmt.Sprint("ph_max_blocks=", maxFileBlocks))

	printScript = script.Source(printLibrary)
	tmpScript   = script.Source(tmpLibrary)
	killScript  = script.Source(killLibrary)
	shellScript = script.Source(load("shell.sh", printLibrary))

	settingsScript   = script.Source(load("settings.sh"))
	openRecordScript = script.Source(load("record.sh", folderLibrary, limitLibrary), load("spawn.sh")) + "ph_open_record\n"
	recoverLibrary   = load("recover.sh", folderLibrary, tmpLibrary, killLibrary)

	findJobLibrary  = load("job_find.sh", fifoLibrary)
	foldJobLibrary  = load("job_fold.sh")
	launchScript    = script.Source(load("job_launch.sh", findJobLibrary))
	statusScript    = script.Source(load("job_status.sh", findJobLibrary))
	controlScript   = script.Source(load("job_control.sh", findJobLibrary, foldJobLibrary))
	watchScript     = script.Source(load("job_watch.sh", findJobLibrary, folderLibrary))
	superviseScript = script.Source(load("job_supervise.sh",
		printLibrary, killLibrary, foldJobLibrary, load("job_results.sh"), load("job_output.sh", limitLibrary)))
)

func load(name string, needs ...*script.Library) *script.Library {
	source, err := scriptFiles.ReadFile("scripts/" + name)
	if err != nil {
		panic(err)
	}
	return script.Load(string(source), needs...)
}
