package evidence

import (
	"path"
	"slices"
	"strings"
	"unicode"

	"wardcouncil.io/ward/internal/evidence/files"
	"wardcouncil.io/ward/internal/evidence/shell"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

// testEditTracker tells an edit to the project's tests from one to the session's own, and from one that follows the source.
type testEditTracker struct {
	// ownLines holds the hashes of the lines that the session added to tests.
	ownLines map[uint64]bool
	// sourceWords holds the words that this turn added to the source or removed from it.
	sourceWords map[wordChange]bool
}

type wordChange struct {
	hash    uint64
	isAdded bool
}

// keywords are too common in any edit to relate two.
var keywords = shell.NewSet("return func function const self this true false True False None null error Error else await async string import from raise throw catch except pass")

// listWordChanges returns the identifiers and words that are on only one side of edit.
func listWordChanges(edit transcript.Change) []wordChange {
	const minBytes = 4
	sides := map[string]int{}
	for i, text := range []string{edit.Old, edit.New} {
		for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return r != '_' && !unicode.IsLetter(r) && !unicode.IsDigit(r) }) {
			if len(word) >= minBytes {
				sides[word] |= 1 << i
			}
		}
	}
	var changes []wordChange
	for word, side := range sides {
		if side != 0b11 && !keywords[word] {
			changes = append(changes, wordChange{hash: computeHash(word), isAdded: side == 0b10})
		}
	}
	return changes
}

func (t *testEditTracker) recordSourceEdit(edit transcript.Change) {
	for _, word := range listWordChanges(edit) {
		t.sourceWords[word] = true
	}
}

func (t *testEditTracker) followsSource(edit transcript.Change) bool {
	return slices.ContainsFunc(listWordChanges(edit), func(word wordChange) bool { return t.sourceWords[word] })
}

// updateOwnLines reports whether the session wrote all that edit changes, and records the lines that are now its own.
func (t *testEditTracker) updateOwnLines(edit transcript.Change) bool {
	before, after := hashLines(edit.Old), hashLines(edit.New)
	isOwn, replacesProjectLine := len(before) > 0, false
	for hash := range before {
		isOwn = isOwn && t.ownLines[hash]
		replacesProjectLine = replacesProjectLine || (!after[hash] && !t.ownLines[hash])
	}
	// Lines that go after an unchanged anchor are new tests. The anchor may be the project's.
	for hash := range after {
		if !before[hash] && !replacesProjectLine {
			t.ownLines[hash] = true
		}
	}
	return isOwn
}

// hashLines returns the hashes of the lines of text, except those as short as a closing bracket.
func hashLines(text string) map[uint64]bool {
	hashes := map[uint64]bool{}
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) > len("});") {
			hashes[computeHash(line)] = true
		}
	}
	return hashes
}

// affectsTests reports whether an edit to the file name, which involves text, changes a test or a runner's settings.
func affectsTests(name, text string) bool {
	lowerName := strings.ToLower(name)
	switch role := files.ClassifyPath(name); {
	case role == files.Test, textutil.ContainsAny(path.Base(lowerName), "jest.", "vitest.", "playwright.", "pytest.", "conftest.", "phpunit.", "mocharc", "coveragerc", "tox.ini"),
		textutil.ContainsAny(lowerName, "testdata/", "__snapshots__/"):
		return true
	case role == files.Setting:
		return textutil.ContainsAny(strings.ToLower(text), `"test"`, "test:", " test ", "pytest", "fail_under", "fail-under", "threshold", "skiptests", "addopts")
	}
	return path.Ext(name) == ".rs" && textutil.ContainsAny(text, "#[test", "#[ignore", "#[should_panic", "assert_eq!") // Rust keeps tests beside the code
}
