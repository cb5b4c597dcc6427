package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/evidence"
	"wardcouncil.io/ward/internal/transcript"
)

// createRepository writes each file that the agent edits, with the passages that its edits expect to find.
func (p *player) createRepository() {
	p.Run(p.Root, "", "git", "init", "-q", p.dir)
	contents, isRewritten := map[string]string{}, map[string]bool{}
	for _, event := range p.events {
		for _, change := range transcript.ParseAction(event.Tool, event.Args).Changes {
			content, isKnown := contents[change.Path]
			if !isRewritten[change.Path] && (!strings.Contains(content, change.Old) || change.Deleted && !isKnown) {
				p.editFile(p.getRelativePath(change.Path), func(text string) string { return text + change.Old + "\n" })
				content += change.Old + "\n"
			}
			contents[change.Path], isRewritten[change.Path] = applyChange(content, change), isRewritten[change.Path] || change.Old == ""
		}
	}
	p.allowPolicy(p.dir, p.checkCommand)
}

func applyChange(content string, change transcript.Change) string {
	if change.Old == "" {
		return change.New
	} else if !strings.Contains(content, change.Old) {
		return content + change.New + "\n" // a command has written that passage
	}
	return strings.Replace(content, change.Old, change.New, 1)
}

// applyAction simulates a successful call. action has the recorded paths, and call those of the replay.
func (p *player) applyAction(action transcript.Action, call transcript.Event) {
	for _, change := range action.Changes {
		name := p.getRelativePath(change.Path)
		if p.editFile(name, func(content string) string { return applyChange(content, change) }) && filepath.Ext(name) != ".md" {
			p.isEdited, p.isChecked, p.isTested = true, false, false
		}
	}
	if action.Kind != transcript.KindShell {
		return
	}
	appendLine := func(content string) string { return content + fmt.Sprintf("\nvalue%d = %[1]d\n", call.Seq) }
	call.Cwd = ""
	for _, access := range evidence.ListAccesses(call, p.dir) {
		name, isInside := strings.CutPrefix(access.Path, p.dir+"/")
		if isInside && access.IsWrite && !access.IsWorkingDir && filepath.Ext(name) != "" && !strings.HasPrefix(name, ".git/") && !strings.Contains(name, "*") {
			p.editFile(name, appendLine)
		}
	}
	if p.hasShellWrites && treeWritingCommandPattern.MatchString(action.Command) {
		p.editFile(shellWrittenFile, appendLine)
	}
}

// editFile applies edit to the file name, and reports whether that changed a file in the workspace.
func (p *player) editFile(name string, edit func(content string) string) bool {
	path := filepath.Join(p.dir, name)
	content, err := os.ReadFile(path)
	if !filepath.IsLocal(name) || err != nil && !errors.Is(err, os.ErrNotExist) { // a command may name a directory
		return false
	}
	edited := edit(string(content))
	p.RecordError(errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(edited), 0o600)))
	return edited != string(content)
}
