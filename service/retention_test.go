package service_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/playhook/playhook/service"
)

func TestRetentionTakesARunOnceItsDetachedJobsFilesHaveGone(t *testing.T) {
	l := newLab(t, service.Options{Retention: 5 * time.Second, KeepJobFiles: time.Second})
	run := l.Ended(l.submit(object{"module": "command", "args": "true", "async": 60, "poll": 0}), "succeeded")
	eventually(t, "the run was removed", func() bool { return l.Do("GET /v1/runs/"+run.ID, nil).Status == 404 })
	if left, err := os.ReadDir(filepath.Join(l.host.Home, ".ansible_async")); err != nil || len(left) > 0 {
		t.Errorf("the host still has %v, %v", left, err)
	}
}
