package posix

import (
	"embed"
	"strings"
)

//go:embed scripts/*.sh
var scriptFiles embed.FS

var (
	printScript = loadScript("print.sh")
	shellScript = printScript + loadScript("shell.sh")
	tmpScript   = loadScript("tmp.sh")
	killScript  = loadScript("kill.sh")

	findJobScript   = loadScript("job_find.sh")
	launchScript    = loadScript("job_launch.sh")
	superviseScript = loadScript("job_supervise.sh")
	statusScript    = loadScript("job_status.sh")
	controlScript   = loadScript("job_control.sh")
	watchScript     = loadScript("job_watch.sh")
)

// loadScript drops comments and indentation, since bash reads its input a byte at a time.
func loadScript(name string) string {
	source, err := scriptFiles.ReadFile("scripts/" + name)
	if err != nil {
		panic(err)
	}
	var script strings.Builder
	for line := range strings.Lines(string(source)) {
		if line = strings.TrimLeft(line, " "); line != "\n" && line[0] != '#' {
			script.WriteString(line)
		}
	}
	return script.String()
}
