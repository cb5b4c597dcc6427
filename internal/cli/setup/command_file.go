package setup

import (
	"bytes"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/slash"
)

const (
	// commandFile declares /ward to Claude Code. It is relative to the directory of the settings, or of a plugin.
	commandFile = "skills/ward/SKILL.md"
	// commandMarker distinguishes Ward's file from one that the user wrote.
	commandMarker = "# Written by `ward setup`."
	// commandText reaches the model only if no hook has handled the command.
	commandText = "---\n" + commandMarker + `
name: ward
description: Show Ward's status and findings, decline a finding, undo the last turn, or pause the advisors
argument-hint: "[` + slash.Synopsis + `]"
disable-model-invocation: true
---
Use no tool. Reply only: "Ward: no hook handled this command, so it did nothing. Install Ward, or run ward doctor."
`
)

// isCommandCurrent reports whether installCommand would leave dir unchanged. A command of the user's own is kept.
func isCommandCurrent(dir string) bool {
	data, err := os.ReadFile(filepath.Join(dir, commandFile))
	return err == nil && (string(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n"))) == commandText || !bytes.Contains(data, []byte(commandMarker)))
}

func installCommand(dir string) error {
	if isCommandCurrent(dir) {
		return nil
	}
	return writeFileAndParents(filepath.Join(dir, commandFile), []byte(commandText))
}

func writeFileAndParents(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	return renameio.WriteFile(path, data, 0o600)
}

// removeCommand deletes Ward's command in dir, and the directories that this leaves empty.
func removeCommand(dir string) error {
	path := filepath.Join(dir, commandFile)
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) || (err == nil && !bytes.Contains(data, []byte(commandMarker))) {
		return nil
	} else if err := errors.Join(err, os.Remove(path)); err != nil {
		return err
	}
	// Unlike os.Remove, Rmdir never deletes a symbolic link. It fails for a directory that has other files.
	_, _ = syscall.Rmdir(filepath.Dir(path)), syscall.Rmdir(filepath.Dir(filepath.Dir(path)))
	return nil
}
