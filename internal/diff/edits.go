package diff

import (
	"slices"
	"strings"
)

// Edit is one change that an edit call has made to a file.
type Edit struct {
	// New replaces Old. Old is empty for an insertion, and if IsWhole or IsDeletion is set.
	Path, Old, New                   string
	IsWhole, IsDeletion, ReplacesAll bool
	// Base is what was known of the file before the edit. Only that of a file's first edit in a diff is used.
	Base Snapshot
}

// Snapshot is a file's text as the transcript has shown it.
type Snapshot struct {
	Text string
	// IsExact is true if Text is the whole file, as edit calls have written it. Other text only supplies headings.
	IsExact bool
}

// Apply returns the snapshot after edit. It is no longer exact if edit does not fit it.
func (s Snapshot) Apply(edit Edit) Snapshot {
	if edit.IsWhole || edit.IsDeletion {
		return Snapshot{Text: edit.New, IsExact: edit.IsWhole}
	}
	text, isApplied := edit.replaceIn(s.Text)
	return Snapshot{Text: text, IsExact: s.IsExact && isApplied}
}

func (e Edit) replaceIn(text string) (replaced string, isApplied bool) {
	switch {
	case e.Old == "" || !strings.Contains(text, e.Old):
		return text, false
	case e.ReplacesAll:
		return strings.ReplaceAll(text, e.Old, e.New), true
	}
	return strings.Replace(text, e.Old, e.New, 1), true
}

// region is a part of a file, before the first edit and after the last.
type region struct {
	before, after string
	// heading encloses the region's first line.
	heading string
}

// editedFile accumulates the net effect of a file's edits.
type editedFile struct {
	path     string
	status   Status
	snapshot Snapshot
	// whole, if set, is the whole file. regions are the edits that do not fit it, as after a change by a command.
	whole   *region
	regions []region
}

// CombineEdits returns the net diff of edits, with the files in the order of their first edit.
func CombineEdits(edits []Edit) []File {
	var order []*editedFile
	byPath := map[string]*editedFile{}
	for _, edit := range edits {
		file := byPath[edit.Path]
		if file == nil {
			file = &editedFile{path: edit.Path, status: Modified, snapshot: edit.Base}
			if edit.Base.IsExact {
				file.whole = &region{before: edit.Base.Text, after: edit.Base.Text}
			}
			byPath[edit.Path], order = file, append(order, file)
		}
		file.apply(edit)
	}
	files := make([]File, len(order))
	for index, file := range order {
		files[index] = file.buildDiff()
	}
	return files
}

func (f *editedFile) apply(edit Edit) {
	defer func() { f.snapshot = f.snapshot.Apply(edit) }()
	if edit.IsWhole || edit.IsDeletion {
		if f.whole == nil {
			f.whole = &region{}
		}
		switch f.whole.after, f.regions = edit.New, nil; {
		case edit.IsDeletion:
			f.status = Deleted
		case f.whole.before == "":
			f.status = Written
		default:
			f.status = Modified
		}
		return
	}
	if f.whole != nil {
		var isApplied bool
		if f.whole.after, isApplied = edit.replaceIn(f.whole.after); isApplied {
			return
		}
	}
	for index := range slices.Backward(f.regions) {
		var isApplied bool
		// With ReplacesAll, the file may have occurrences in no region, so the edit also gets one of its own.
		if f.regions[index].after, isApplied = edit.replaceIn(f.regions[index].after); isApplied && !edit.ReplacesAll {
			return
		}
	}
	added := region{before: edit.Old, after: edit.New, heading: f.findHeading(edit.Old)}
	f.regions = slices.DeleteFunc(f.regions, func(earlier region) bool {
		// A short text may occur in Old by chance.
		const minAbsorbedBytes = 40
		isAbsorbed := len(earlier.after) >= minAbsorbedBytes && strings.Count(added.before, earlier.after) == 1
		if isAbsorbed {
			added.before = strings.Replace(added.before, earlier.after, earlier.before, 1)
		}
		return isAbsorbed
	})
	f.regions = append(f.regions, added)
}

// findHeading returns the definition that encloses text in the snapshot, or "".
func (f *editedFile) findHeading(text string) string {
	offset := strings.Index(f.snapshot.Text, text)
	if offset < 0 || strings.TrimSpace(text) == "" {
		return ""
	}
	var lines []string
	for line := range strings.Lines(f.snapshot.Text[:offset+len(text)]) {
		lines = append(lines, " "+line)
	}
	return findHeading(lines, strings.Count(f.snapshot.Text[:offset], "\n"))
}

func (f *editedFile) buildDiff() File {
	file := File{Path: f.path, Status: f.status, Omission: ClassifyPath(f.path)}
	if f.whole != nil {
		file = compareFile(Input{Path: f.path, Status: f.status, Before: f.whole.before, After: f.whole.after})
	}
	if file.Omission != "" && file.Omission != SameText {
		return file
	}
	for _, changed := range f.regions {
		for _, hunk := range computeHunks(changed.before, changed.after) {
			if hunk.OldLine, hunk.NewLine = 0, 0; hunk.Heading == "" {
				hunk.Heading = changed.heading
			}
			file.Hunks = append(file.Hunks, hunk)
		}
	}
	if file.Omission = ""; len(file.Hunks) == 0 && f.status == Modified {
		file.Omission = Reverted
	}
	return file
}
