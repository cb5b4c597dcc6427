package main

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"strings"
)

// This file imports nothing of Ward's, so that a fault in its parsing or its diffs cannot also hide the lines that it loses.

var (
	editToolPattern    = regexp.MustCompile(`(?i)edit|write$|patch|^create$`)
	patchHeaderPattern = regexp.MustCompile(`^\*\*\* (?:Add|Update|Delete) File: (.+)`)
	// hereDocumentPattern matches the command line of a here-document that cat or tee writes to a file.
	hereDocumentPattern = regexp.MustCompile(`\b(cat\s.*>|tee\s).*<<|\bcat\s*<<.*>`)
	delimiterPattern    = regexp.MustCompile(`<<-?\s*['"]?(\w+)`)
)

// coverage counts the lines that turns leave added or removed, and those of them that are in a prompt.
type coverage struct{ changedCount, shownCount int }

func (c coverage) add(other coverage) coverage {
	return coverage{c.changedCount + other.changedCount, c.shownCount + other.shownCount}
}

func (c coverage) getPercent() float64 {
	return 100 * float64(c.shownCount) / float64(max(1, c.changedCount))
}

// lineBalance has, for each file and line, how many more occurrences the turn has left than it found.
type lineBalance map[string]map[string]int

func (b lineBalance) add(path, text string, delta int) {
	if b[path] == nil {
		b[path] = map[string]int{}
	}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); line != "" {
			b[path][line] += delta
		}
	}
}

// addCall applies the arguments of an edit, write, patch or shell call.
func (b lineBalance) addCall(tool, path string, arguments any) {
	fields, _ := arguments.(map[string]any)
	getString := func(names ...string) string {
		for _, name := range names {
			if text, ok := fields[name].(string); ok {
				return text
			}
		}
		return ""
	}
	source, isString := arguments.(string)
	if !isString {
		source = getString("input", "patch", "command", "cmd")
	}
	if strings.Contains(source, "*** Begin Patch") {
		b.addPatch(source)
		return
	} else if !editToolPattern.MatchString(tool) || strings.Contains(strings.ToLower(tool), "todo") {
		b.addHereDocuments(source)
		return
	}
	if named := getString("file_path", "path", "notebook_path"); named != "" {
		path = named
	}
	edits, _ := fields["edits"].([]any)
	for _, edit := range edits {
		b.addCall(tool, path, edit)
	}
	if content := getString("content", "file_text"); content != "" {
		delete(b, path)
		b.add(path, content, 1)
	}
	b.replace(path, getString("old_string", "old_str", "oldText"), getString("new_string", "new_str", "newText", "insert_text", "new_source"))
}

// replace applies an edit. If old is a part of a line that the turn has added, it changes that line.
func (b lineBalance) replace(path, old, replacement string) {
	if fragment := strings.TrimSpace(old); fragment != "" && !strings.Contains(fragment, "\n") && b[path][fragment] <= 0 {
		for line, count := range b[path] {
			if count > 0 && strings.Contains(line, fragment) {
				old, replacement = line, strings.Replace(line, fragment, strings.TrimSpace(replacement), 1)
				break
			}
		}
	}
	b.add(path, old, -1)
	b.add(path, replacement, 1)
}

func (b lineBalance) addPatch(patch string) {
	var path string
	for line := range strings.Lines(patch) {
		if header := patchHeaderPattern.FindStringSubmatch(line); header != nil {
			path = header[1]
		} else if delta := map[byte]int{'+': 1, '-': -1}[line[0]]; delta != 0 {
			b.add(path, line[1:], delta)
		}
	}
}

func (b lineBalance) addHereDocuments(command string) {
	var header, delimiter string
	for line := range strings.Lines(command) {
		switch match := delimiterPattern.FindStringSubmatch(line); {
		case delimiter != "" && strings.TrimSpace(line) == delimiter:
			delimiter = ""
		case delimiter != "":
			b.add(header, line, 1)
		case match != nil && hereDocumentPattern.MatchString(line):
			header, delimiter = line, match[1]
		}
	}
}

// measureCoverage looks for each line that a turn of session leaves changed in prompts. It calls onMissing for each other.
func measureCoverage(session string, prompts map[string]bool, onMissing func(path, line string)) (result coverage, err error) {
	content, err := os.ReadFile(session)
	if err != nil {
		return result, err
	}
	type event struct {
		Type, ID, Tool string
		Args           any
		IsError        bool
	}
	var all strings.Builder
	for line := range prompts {
		all.WriteString(line + "\n")
	}
	balance, calls := lineBalance{}, map[string]event{}
	finishTurn := func() {
		for path, lines := range balance {
			for line, count := range lines {
				count = max(count, -count)
				if result.changedCount += count; count == 0 || prompts[line] || strings.Contains(all.String(), line) {
					result.shownCount += count
				} else {
					onMissing(path, line)
				}
			}
		}
		clear(balance)
	}
	for line := range bytes.Lines(content) {
		var next event
		if err := json.Unmarshal(line, &next); err != nil {
			return result, fmt.Errorf("%s: %w", session, err)
		}
		switch call := calls[next.ID]; {
		case next.Type == "tool_call":
			calls[next.ID] = next
		case next.Type == "tool_result" && !next.IsError:
			balance.addCall(call.Tool, "", call.Args)
		case next.Type == "turn_end":
			finishTurn()
		}
	}
	finishTurn()
	return result, nil
}

// addPromptLines adds each line of an OpenAI request's messages to lines, without a diff's prefix and white space.
func addPromptLines(lines map[string]bool, body []byte) error {
	var request struct{ Messages []struct{ Content any } }
	if err := json.Unmarshal(body, &request); err != nil {
		return err
	}
	for _, message := range request.Messages {
		text, _ := message.Content.(string)
		parts, _ := message.Content.([]any)
		for _, part := range parts {
			fields, _ := part.(map[string]any)
			text += fmt.Sprint(fields["text"])
		}
		for line := range strings.Lines(text) {
			if lines[strings.TrimSpace(line)] = true; line[0] == '+' || line[0] == '-' {
				lines[strings.TrimSpace(line[1:])] = true
			}
		}
	}
	return nil
}
