package evidence

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxChanges = 256
	// The oldest is forgotten when more files than this share a base name.
	maxFilesPerName = 32
)

// changeLog is what the session did to files, from its tool calls and from the diffs of restore points.
type changeLog struct {
	root string
	// files holds the known files and directories by base name, since agents name one file by several paths.
	files map[string][]*file
	// entries are the last changes that matter to a check, oldest first.
	entries []change
	// editCount counts all writes. actionCount counts the steps with unknown effects, such as installing a package.
	editCount, actionCount int
	// lastWriteSeq is the last write to any file. lastFormatSeq is the last command that may have formatted files, and
	// lastGitSeq the last one that may have replaced them with other versions.
	lastWriteSeq, lastFormatSeq, lastGitSeq int64
	// isStashed is true while the session's changes are stashed.
	isStashed bool
	testEdits testEditTracker
}

type file struct {
	path string
	// isCreated is true if the session created it.
	isCreated bool
	// hasShebang is true if the session wrote it as an executable script.
	hasShebang   bool
	lastWriteSeq int64
	// rewrittenFiles are the files that it rewrites, if it is one of the agent's scripts.
	rewrittenFiles []string
}

// change is one edit to one file.
type change struct {
	seq  int64
	file *file
	role files.Role
	// isUncertain is true if the file may be as it was when it was checked, as after restoring a backup.
	isUncertain bool
	// isCreation is true if it created the file.
	isCreation bool
	// affectsTests is true for a test or a runner's setting. isOwnTest is true if the session wrote the test that it changes.
	affectsTests, isOwnTest bool
	// followsSource is true if it makes the same change to a test that this turn made to the source.
	followsSource bool
	// inverseHash identifies the edit that reverts it. revertedSeq is the event with that edit.
	inverseHash uint64
	revertedSeq int64
	// endSeq is set if only a diff shows the change, which then happened between seq and endSeq.
	endSeq int64
}

func newChangeLog(root string) changeLog {
	return changeLog{root: root, files: map[string][]*file{}, testEdits: testEditTracker{ownLines: map[uint64]bool{}, sourceWords: map[wordChange]bool{}}}
}

// findFile returns the record for name, or nil. A relative path matches a longer one that ends with it.
func (l *changeLog) findFile(name string) *file {
	name = files.MakeRelative(l.root, name)
	var match *file
	for _, f := range l.files[path.Base(name)] {
		if f.path == name {
			return f
		}
		if (path.IsAbs(name) || path.IsAbs(f.path)) && (strings.HasSuffix(f.path, "/"+name) || strings.HasSuffix(name, "/"+f.path)) {
			match = f
		}
	}
	return match
}

// ensureFile returns the record for name. A new record is marked as created if isCreation is true or its directory is.
func (l *changeLog) ensureFile(name string, isCreation bool) *file {
	f := l.findFile(name)
	if f == nil {
		directory := l.findFile(path.Dir(name))
		f = &file{path: files.MakeRelative(l.root, name), isCreated: isCreation || (directory != nil && directory.isCreated)}
		l.files[path.Base(f.path)] = appendBounded(l.files[path.Base(f.path)], f, maxFilesPerName)
	}
	return f
}

// markExisting records that the files in names, and their directories, existed.
func (l *changeLog) markExisting(names ...string) {
	for _, name := range names {
		if f := l.ensureFile(name, false); !f.isCreated && files.ClassifyPath(path.Base(name)) >= files.Test {
			l.ensureFile(path.Dir(name), false)
		}
	}
}

// classifyFile returns a file's role. A project may be checked out in a temporary directory, so a file there counts if it
// existed, or is beside one that did.
func (l *changeLog) classifyFile(f *file) files.Role {
	if !files.IsTemporary(f.path) {
		if f.hasShebang && path.Ext(f.path) == "" {
			return files.Source
		}
		return files.ClassifyPath(f.path)
	}
	directory := l.findFile(path.Dir(f.path))
	isInProject := files.IsTemporary(path.Dir(path.Dir(f.path))) && (!f.isCreated || (directory != nil && !directory.isCreated))
	if isInProject {
		return files.ClassifyPath(f.path[1:])
	}
	return files.Inert
}

var scratchWords = shell.NewSet("repro reproduce reproduction debug demo scratch tmp temp")

// isScratch reports whether the session created f, with a name typical of an agent's temporary files.
func (f *file) isScratch() bool {
	words := strings.FieldsFunc(path.Base(path.Dir(f.path))+"-"+path.Base(f.path), func(r rune) bool { return r == '_' || r == '-' || r == '.' })
	return f.isCreated && (scratchWords.ContainsAny(words) || len(f.rewrittenFiles) > 0)
}

func (l *changeLog) recordAction() { l.actionCount++ }

func (l *changeLog) applyEdit(c call) {
	for _, edit := range c.action.Changes {
		switch {
		case edit.Deleted:
			l.recordRemoval(c.Seq, edit.Path)
		case edit.Old == "" && !strings.Contains(string(c.Args), `"insert_line"`):
			l.recordWrite(c.Seq, edit.Path, edit.New)
		default:
			l.markExisting(edit.Path)
			l.recordEdit(c.Seq, edit)
		}
	}
}

// recordWrite records that a file was written in full. content is "" if it is unknown.
func (l *changeLog) recordWrite(seq int64, name, content string) {
	isNew := l.findFile(name) == nil
	f := l.ensureFile(name, true)
	f.hasShebang = strings.HasPrefix(content, "#!")
	f.rewrittenFiles = listRewrittenFiles(content)
	l.record(change{seq: seq, file: f, isCreation: isNew})
}

// recordEdit records that a part of a file was replaced.
func (l *changeLog) recordEdit(seq int64, edit transcript.Change) {
	f := l.ensureFile(edit.Path, false)
	effect, editHash := files.Logic, computeHash(edit.Old+"\x00"+edit.New)
	if l.classifyFile(f) != files.Inert {
		effect = files.ClassifyEdit(edit.Path, edit.Old, edit.New)
	}
	last := l.findLast(func(c change) bool { return c.file == f })
	switch {
	case effect == files.Cosmetic:
		l.markWritten(seq, f)
	case last != nil && last.inverseHash == editHash && last.seq < seq:
		last.revertedSeq = seq
		l.markWritten(seq, f)
		// The reversal is a change too, for a check that ran on the reverted edit.
		l.record(change{seq: seq, file: f, isUncertain: true})
	default:
		c := change{seq: seq, file: f, isUncertain: effect == files.Cleanup, inverseHash: computeHash(edit.New + "\x00" + edit.Old)}
		if c.affectsTests = affectsTests(f.path, edit.Old+edit.New); c.affectsTests {
			c.isOwnTest, c.followsSource = l.testEdits.updateOwnLines(edit), l.testEdits.followsSource(edit)
		} else if l.classifyFile(f) == files.Source {
			l.testEdits.recordSourceEdit(edit)
		}
		l.record(c)
	}
}

func (l *changeLog) recordRemoval(seq int64, name string) {
	switch f := l.findFile(name); {
	case f != nil && f.isCreated:
		l.entries = slices.DeleteFunc(l.entries, func(c change) bool { return c.file == f || strings.HasPrefix(c.file.path, f.path+"/") })
		l.markWritten(seq, f)
	case files.IsDisposable(files.MakeRelative(l.root, name)):
		l.recordAction()
	default:
		l.record(change{seq: seq, file: l.ensureFile(name, false), isUncertain: f == nil})
	}
}

func (l *changeLog) markWritten(seq int64, f *file) {
	l.editCount++
	l.lastWriteSeq, f.lastWriteSeq = seq, seq
}

// record completes c and appends it, if it matters to a check.
func (l *changeLog) record(c change) {
	if c.endSeq == 0 {
		l.markWritten(c.seq, c.file)
	}
	c.role, c.affectsTests = l.classifyFile(c.file), c.affectsTests || affectsTests(c.file.path, "")
	c.isOwnTest = c.isOwnTest || c.file.isCreated
	if c.role == files.Source && !c.file.isCreated {
		l.isStashed = false // the stash was not for a baseline run: work goes on without it
	}
	switch {
	case c.role == files.Inert && c.affectsTests && !files.IsTemporary(c.file.path):
		c.role = files.Setting
	case c.role == files.Inert:
		if path.Ext(c.file.path) != ".md" && !files.IsTemporary(c.file.path) && !c.file.isCreated {
			l.recordAction() // a program may read it
		}
		return
	case l.isStashed, c.file.isScratch() && l.hasSourceChange():
		return
	}
	l.entries = appendBounded(l.entries, c, maxChanges)
}

// applyDiff adds the changes that restore points show and that no tool call explains.
func (l *changeLog) applyDiff(diff []transcript.FileChange) {
	for _, changed := range diff {
		f, seq := l.ensureFile(changed.Path, changed.IsAdded), changed.AfterSeq+1
		isRecorded := slices.ContainsFunc(l.entries, func(c change) bool { return c.file == f && c.seq == seq })
		if isRecorded || f.lastWriteSeq >= changed.AfterSeq && f.lastWriteSeq > 0 || files.IsDisposable(changed.Path) {
			continue
		}
		if isFormatted := l.lastFormatSeq >= changed.AfterSeq && l.lastFormatSeq > 0 && l.lastFormatSeq <= changed.EndSeq; !isFormatted {
			l.record(change{seq: seq, file: f, endSeq: max(seq, changed.EndSeq), isCreation: changed.IsAdded, isUncertain: l.lastGitSeq > 0 && l.lastGitSeq >= changed.AfterSeq})
		}
	}
	slices.SortStableFunc(l.entries, func(a, b change) int { return cmp.Compare(a.seq, b.seq) })
}

// findLast returns the last change that matches, or nil.
func (l *changeLog) findLast(matches func(change) bool) *change {
	for i, c := range slices.Backward(l.entries) {
		if matches(c) {
			return &l.entries[i]
		}
	}
	return nil
}

// listAfter returns the changes after the event seq.
func (l *changeLog) listAfter(seq int64) []change {
	index, _ := slices.BinarySearchFunc(l.entries, seq+1, func(c change, seq int64) int { return cmp.Compare(c.seq, seq) })
	return l.entries[index:]
}

func (l *changeLog) getLastSeq() int64 {
	if len(l.entries) == 0 {
		return 0
	}
	return l.entries[len(l.entries)-1].seq
}

// hasSourceChange reports whether the program differs from what the session found.
func (l *changeLog) hasSourceChange() bool {
	return l.findLast(func(c change) bool { return c.role == files.Source && !c.file.isScratch() }) != nil
}

// isNamedIn reports whether output names a file that the session changed.
func (l *changeLog) isNamedIn(output string) bool {
	return l.findLast(func(c change) bool { return !c.file.isScratch() && strings.Contains(output, path.Base(c.file.path)) }) != nil
}
