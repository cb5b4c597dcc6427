package review

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/transcript"
)

// maxSnapshotBytes bounds the file contents that a segmenter retains between updates.
const maxSnapshotBytes = 256 << 10

// lineNumberPattern matches the line number that an agent's read tool prints before each line.
var lineNumberPattern = regexp.MustCompile(`(?m)^ *\d+(\t|→|[:|] ?)`)

// changeSet is what an update's calls have done to files.
type changeSet struct {
	edits     []diff.Edit
	editBytes int
	// firstWriteSeq and lastWriteSeq bound the events of the calls that may have changed files.
	firstWriteSeq, lastWriteSeq int64
	// hasCommands is true if one of those is not an edit call, so that edits may lack changes.
	hasCommands bool
}

// addWrite records an event of a call that may change files.
func (c *changeSet) addWrite(seq int64, isEdit bool) {
	if c.firstWriteSeq == 0 {
		c.firstWriteSeq = seq
	}
	c.lastWriteSeq, c.hasCommands = seq, c.hasCommands || !isEdit
}

// merge returns c followed by later.
func (c changeSet) merge(later changeSet) changeSet {
	if later.firstWriteSeq > 0 {
		c.addWrite(later.firstWriteSeq, !later.hasCommands)
		c.lastWriteSeq = later.lastWriteSeq
	}
	c.edits, c.editBytes = slices.Concat(c.edits, later.edits), c.editBytes+later.editBytes
	return c
}

// snapshotCache has the files that the transcript has shown most recently, oldest first.
type snapshotCache []pathSnapshot

type pathSnapshot struct {
	path string
	diff.Snapshot
}

func (c snapshotCache) get(path string) diff.Snapshot {
	if index := slices.IndexFunc(c, func(entry pathSnapshot) bool { return entry.path == path }); index >= 0 {
		return c[index].Snapshot
	}
	return diff.Snapshot{}
}

func (c *snapshotCache) put(path string, snapshot diff.Snapshot) {
	*c = slices.DeleteFunc(*c, func(entry pathSnapshot) bool { return entry.path == path })
	if snapshot.Text == "" {
		return
	}
	*c = append(*c, pathSnapshot{path, snapshot})
	size := 0
	for index, entry := range slices.Backward(*c) {
		if size += len(entry.path) + len(entry.Text); size > maxSnapshotBytes {
			*c = slices.Delete(*c, 0, index+1)
			return
		}
	}
}

// addRead records the output of a call that has read one file. It supplies the headings of later edits.
func (c *snapshotCache) addRead(step classifiedCall, output string) {
	if step.action.Kind != transcript.KindRead || len(step.action.Paths) != 1 {
		return
	}
	if path := step.call.ResolvePath(step.action.Paths[0]); !c.get(path).IsExact {
		c.put(path, diff.Snapshot{Text: lineNumberPattern.ReplaceAllString(output, "")})
	}
}

// applyEdits adds the edits of a call that has not failed to changes.
func (c *snapshotCache) applyEdits(step classifiedCall, changes *changeSet) {
	for _, edit := range listEdits(step) {
		before := c.get(edit.Path)
		if !slices.ContainsFunc(changes.edits, func(earlier diff.Edit) bool { return earlier.Path == edit.Path }) {
			edit.Base = before
		}
		c.put(edit.Path, before.Apply(edit))
		changes.edits, changes.editBytes = append(changes.edits, edit), changes.editBytes+len(edit.Old)+len(edit.New)+len(edit.Base.Text)
	}
}

// listEdits returns the edits of a call. It returns none if the arguments have no text in a known form.
func listEdits(step classifiedCall) (edits []diff.Edit) {
	if step.action.Kind != transcript.KindEdit {
		return nil
	}
	type options struct {
		Content    *string `json:"content"`
		FileText   *string `json:"file_text"`
		ReplaceAll bool    `json:"replace_all"`
	}
	var arguments struct {
		options
		Edits []options `json:"edits"`
	}
	_ = json.Unmarshal(step.call.Args, &arguments) // a patch has none of them
	for index, change := range step.action.Changes {
		set := arguments.options
		if index < len(arguments.Edits) {
			set = arguments.Edits[index]
		}
		edit := diff.Edit{Path: step.call.ResolvePath(change.Path), Old: change.Old, New: change.New, IsDeletion: change.Deleted, ReplacesAll: set.ReplaceAll}
		edit.IsWhole = change.Old == "" && (set.Content != nil || set.FileText != nil || strings.Contains(string(step.call.Args), "*** Add File: "+change.Path+`\n`))
		if edit.IsWhole || edit.IsDeletion || edit.Old+edit.New != "" {
			edits = append(edits, edit)
		}
	}
	return edits
}
