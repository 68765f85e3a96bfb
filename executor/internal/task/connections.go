package task

import (
	"context"
	"slices"
	"sync"

	"github.com/playhook/playhook/executor/internal/connect"
	"github.com/playhook/playhook/executor/internal/host"
)

// Connections keeps a run's shells. A shell serves one task at a time, so tasks delegated to one machine do not queue.
type Connections struct {
	Pool   *connect.Pool
	Access connect.Access

	mu   sync.Mutex
	idle map[string][]*shell
}

// shell is a Host, opened for the inventory host name.
type shell struct {
	host.Host
	name   string
	target connect.Target
}

func (c *Connections) take(name string, target connect.Target) (*shell, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if shells := c.idle[name]; shells != nil {
		c.idle[name] = slices.DeleteFunc(shells, func(idle *shell) bool {
			if idle.target == target || idle.target.MayIdle() {
				return false
			}
			_ = idle.Close()
			return true
		})
	}
	for i, idle := range c.idle[name] {
		if idle.target == target {
			c.idle[name] = slices.Delete(c.idle[name], i, i+1)
			return idle, nil
		}
	}
	opened, err := c.Pool.Open(target, c.Access)
	return &shell{Host: opened, name: name, target: target}, err
}

func (c *Connections) giveBack(s *shell) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.idle == nil {
		c.idle = map[string][]*shell{}
	}
	c.idle[s.name] = append(c.idle[s.name], s)
}

// reset makes every account of s's host log in afresh.
func (c *Connections) reset(s *shell) {
	c.mu.Lock()
	others := c.idle[s.name]
	delete(c.idle, s.name)
	c.mu.Unlock()
	s.Reset()
	for _, other := range others {
		other.Reset()
		c.giveBack(other)
	}
}

// Close ends all shells.
func (c *Connections) Close() {
	var closing sync.WaitGroup
	for _, shells := range c.idle {
		for _, s := range shells {
			closing.Go(func() { _ = s.Close() })
		}
	}
	closing.Wait()
}

// taskHost applies a task's settings to each command.
type taskHost struct {
	*shell
	env       []string
	keepFiles bool
}

func (h taskHost) prepared(cmd host.Command) host.Command {
	cmd.Env = slices.Concat(h.env, cmd.Env)
	cmd.KeepAttachments = cmd.KeepAttachments || h.keepFiles
	return cmd
}

func (h taskHost) Run(ctx context.Context, cmd host.Command) (host.Output, error) {
	return h.shell.Run(ctx, h.prepared(cmd))
}

func (h taskHost) Launch(ctx context.Context, job host.Job) (host.Launched, error) {
	job.Command = h.prepared(job.Command)
	return h.shell.Launch(ctx, job)
}
