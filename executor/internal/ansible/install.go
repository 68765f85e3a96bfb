// Package ansible serves what is not native from the operator's installed Ansible, of which nothing is embedded.
// Modules run on the host's Python. Plugins and dynamic inventories run on the engine's machine, and need the controller scope.
package ansible

import (
	"bufio"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// ErrMissing says what to install.
var ErrMissing = errors.New("that takes Ansible on the service's machine: install ansible-core and any collection that has it, " +
	"and put it on PATH or give its bin folder with --ansible")

// Install is an Ansible that may or may not be there. It is safe for concurrent use.
type Install struct {
	// Dir is its bin folder; empty means wherever PATH leads.
	Dir string
	// packed keeps the installed modules' archives between runs, since making one takes a second.
	packed sync.Map
}

func (i *Install) program(name string) (string, error) {
	if i.Dir != "" {
		name = filepath.Join(i.Dir, name)
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", ErrMissing
	}
	return filepath.Abs(path)
}

// python finds the interpreter that has Ansible: the one that its programs start with.
func (i *Install) python() ([]string, error) {
	program, err := i.program("ansible-playbook")
	if err != nil {
		return nil, err
	}
	file, err := os.Open(program)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	first, _ := bufio.NewReader(file).ReadString('\n')
	if line, ok := strings.CutPrefix(first, "#!"); ok && strings.Contains(line, "python") {
		return strings.Fields(line), nil
	}
	// In a folder with a long name, pip's programs start with a shell that finds the Python beside them.
	if target, err := filepath.EvalSymlinks(program); err == nil {
		if beside, err := exec.LookPath(filepath.Join(filepath.Dir(target), "python3")); err == nil {
			return []string{beside}, nil
		}
	}
	return nil, fmt.Errorf("%s does not say which Python it runs on: give --ansible the bin folder of Ansible's own environment", program)
}
