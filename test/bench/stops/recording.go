package main

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/transcript"
)

var (
	// interactiveFileGlobs match the sessions that people drove. The other files are benchmark runs.
	interactiveFileGlobs = []string{"recorded/cc-user-*", "recorded/pi-*", "turns/claude-*", "turns/codex-*", "turns/pi-*"}
	// turnSuffixPattern ends the name of a file. Files that differ only in it are prefixes of one session.
	turnSuffixPattern = regexp.MustCompile(`(-t\d+)?\.jsonl$`)
	// projectCommandPattern matches a command that checks a whole project. Its program is one of stubbedPrograms.
	projectCommandPattern = regexp.MustCompile(`(?m)(?:^|&& )(go test \./\.\.\.|cargo test|pytest|(?:npm|pnpm|bun|mise|make)(?: run)? (?:test|check|typecheck|lint|build))(?: 2>| \||$| &&)`)
	// externalPathPattern matches temporary files and an agent's own files.
	externalPathPattern = regexp.MustCompile(`^(~|\.\./|/tmp/|/private/|/var/folders/|/(Users|home)/[^/]+/\.)`)
	cdPattern           = regexp.MustCompile(`^cd (/[^\s;&]+)`)
)

// recording is a session that a person drove.
type recording struct {
	name   string
	events []transcript.Event
	// root is the deepest directory that has all the files which the agent edited, and the directories that it worked in.
	root string
	// checkCommand is the whole-project check that the agent ran most often, or "make test" if it ran none.
	checkCommand string
}

// loadRecordings reads the longest file of each session.
func loadRecordings(dir string, namePattern *regexp.Regexp) ([]*recording, error) {
	byName := map[string]*recording{}
	for _, glob := range interactiveFileGlobs {
		files, err := filepath.Glob(filepath.Join(dir, glob))
		if err != nil || len(files) == 0 {
			return nil, cmp.Or(err, fmt.Errorf("no file in %s matches %s", dir, glob))
		}
		for _, file := range files {
			name := turnSuffixPattern.ReplaceAllString(filepath.Base(file), "")
			if !namePattern.MatchString(name) {
				continue
			}
			content, err := os.ReadFile(file)
			if err != nil {
				return nil, err
			}
			parsed, err := transcript.Read(bytes.NewReader(content))
			if err != nil {
				return nil, fmt.Errorf("%s: %w", file, err)
			}
			if byName[name] == nil || len(byName[name].events) < len(parsed.Events) {
				byName[name] = newRecording(name, parsed.Events)
			}
		}
	}
	return slices.SortedFunc(maps.Values(byName), func(a, b *recording) int { return cmp.Compare(a.name, b.name) }), nil
}

func newRecording(name string, events []transcript.Event) *recording {
	r := &recording{name: name, events: events, checkCommand: "make test"}
	runCounts := map[string]int{}
	for _, event := range events {
		if event.Type != transcript.ToolCall {
			continue
		}
		action := transcript.ParseAction(event.Tool, event.Args)
		for _, match := range projectCommandPattern.FindAllStringSubmatch(action.Command, -1) {
			if runCounts[match[1]]++; runCounts[match[1]] > runCounts[r.checkCommand] {
				r.checkCommand = match[1]
			}
		}
		r.includeInRoot(action.Dir)
		if match := cdPattern.FindStringSubmatch(action.Command); match != nil {
			r.includeInRoot(match[1])
		}
		for _, change := range action.Changes {
			r.includeInRoot(path.Dir(change.Path))
		}
	}
	return r
}

func (r *recording) includeInRoot(dir string) {
	if !path.IsAbs(dir) || externalPathPattern.MatchString(dir+"/") {
		return
	}
	r.root = cmp.Or(r.root, dir)
	for r.root != "/" && !strings.HasPrefix(dir+"/", r.root+"/") {
		r.root = path.Dir(r.root)
	}
}

// getRelativePath returns file relative to the root, or "" if it is outside.
func (r *recording) getRelativePath(file string) string {
	if externalPathPattern.MatchString(file) {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(file, r.root), "/")
}
