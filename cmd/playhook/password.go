package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/playhook/playhook/executor"
)

const promptSource = "prompt"

// readPasswords asks for or reads each password that the flags name, once.
func (f localFlags) readPasswords(ctx context.Context, person *prompter, spec *executor.Spec) (err error) {
	login, becomeQuestion := &spec.Connection, "BECOME password"
	if f.AskPass {
		becomeQuestion += "[defaults to SSH password]"
		login.Password, err = person.ask(ctx, executor.Question{Text: "SSH password", Secret: true})
	} else if f.ConnectionPasswordFile != "" {
		login.Password, err = readPassword(ctx, person, f.ConnectionPasswordFile, "")
	}
	if err != nil {
		return err
	}
	if f.AskBecomePass {
		login.BecomePassword, err = person.ask(ctx, executor.Question{Text: becomeQuestion, Secret: true})
		login.BecomePassword = cmp.Or(login.BecomePassword, login.Password)
	} else if f.BecomePasswordFile != "" {
		login.BecomePassword, err = readPassword(ctx, person, f.BecomePasswordFile, "")
	}
	if err != nil {
		return err
	}
	spec.Access.Secrets = slices.DeleteFunc([]string{login.Password, login.BecomePassword}, func(text string) bool { return text == "" })
	spec.Access.Vault, err = f.vaultSecrets(ctx, person)
	return err
}

func (f localFlags) vaultSecrets(ctx context.Context, person *prompter) ([]executor.VaultSecret, error) {
	identities := slices.Clone(f.VaultID)
	for _, path := range f.VaultPasswordFile {
		identities = append(identities, "@"+path)
	}
	if f.AskVaultPassword {
		identities = append(identities, promptSource)
	}
	secrets := make([]executor.VaultSecret, len(identities))
	for i, identity := range identities {
		id, source, named := strings.Cut(identity, "@")
		if !named {
			id, source = "", identity
		}
		var err error
		if secrets[i].ID = id; source == promptSource {
			secrets[i].Password, err = person.ask(ctx, executor.Question{Text: strings.TrimSuffix("Vault password ("+id+")", " ()"), Secret: true})
		} else {
			secrets[i].Password, err = readPassword(ctx, person, source, cmp.Or(id, "default"))
		}
		if err != nil {
			return nil, err
		}
	}
	return secrets, nil
}

// readPassword reads a file, or runs it if it is executable. A script whose name ends in -client is told the vault id.
func readPassword(ctx context.Context, person *prompter, path, vaultID string) (string, error) {
	if path == "-" {
		return person.readLine()
	}
	path, err := filepath.Abs(expandHome(path))
	if err != nil {
		return "", err
	}
	var content []byte
	if info, statErr := os.Stat(path); statErr == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
		script := exec.CommandContext(ctx, path)
		if vaultID != "" && strings.HasSuffix(strings.TrimSuffix(path, filepath.Ext(path)), "-client") {
			script.Args = append(script.Args, "--vault-id", vaultID)
		}
		script.Stdin, script.Stderr = os.Stdin, person.out
		content, err = script.Output()
	} else {
		content, err = os.ReadFile(path)
	}
	password := strings.TrimSpace(strings.TrimPrefix(string(content), "\ufeff"))
	if err == nil && password == "" {
		err = errors.New("it is empty")
	}
	if err != nil {
		return "", fmt.Errorf("the password file %s cannot be used: %w", path, err)
	}
	return password, nil
}
