// Command moduletable rewrites the table at the end of the given page from the registry.
package main

import (
	"fmt"
	"log"
	"os"
	"strings"

	"github.com/playhook/playhook/executor"
)

const header = "| module | does | check | diff | async |\n|---|---|---|---|---|\n"

func main() {
	page, err := os.ReadFile(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	text, _, _ := strings.Cut(string(page), header)
	text += header
	mark := map[bool]string{true: "yes"}
	for _, m := range executor.Modules() {
		names := "`" + strings.Join(append([]string{m.Name}, m.Aliases...), "`, `") + "`"
		if m.Collection != "ansible.builtin" {
			names += " (" + m.Collection + ")"
		}
		text += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", names, m.Summary, mark[m.CheckMode], mark[m.Diff], mark[m.Async])
	}
	if err := os.WriteFile(os.Args[1], []byte(text), 0o644); err != nil {
		log.Fatal(err)
	}
}
