package host

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/advice/quote"
	"wardcouncil.io/ward/internal/host/journal"
	"wardcouncil.io/ward/internal/textutil"
	"wardcouncil.io/ward/internal/transcript"
)

const (
	maxCitedBytes = 2000
	// maxSearchedEvents is how far back a quote is searched.
	maxSearchedEvents = 300
	// maxSearchedFiles bounds the files that are read for a quote without a path.
	maxSearchedFiles = 3
)

// citationChecker confirms an advisor's evidence against a session's files and journal.
type citationChecker struct {
	files     *sessionFiles
	journal   *journal.Journal
	sanitizer sanitizer
	// noteFiles is the result of readNoteFiles.
	noteFiles []citedFile
}

// citedFile is a file that a note may be about. The zero value has no lines.
type citedFile struct {
	path string
	text quote.Text
}

// check replaces submission's evidence with what can be confirmed, and sets Stale if its subject changed during the
// review. It returns false if the advisor quoted text that is found nowhere.
func (c citationChecker) check(submission *advice.Submission, reviewStartedAt time.Time) (isQuoteValid bool) {
	var claimed advice.Evidence
	if submission.Evidence != nil {
		claimed = *submission.Evidence
	}
	claimed.Quote, claimed.Path, submission.Evidence = c.sanitizer.SanitizeText(claimed.Quote), c.sanitizer.SanitizeText(claimed.Path), nil
	paths, files := listNotePaths(submission.Text, claimed.Path), c.noteFiles
	if !claimed.IsRemoved && citeQuote(submission, files, claimed, quote.Text.Find) {
		return true
	}
	if claimed.Path != "" && len(files) > 0 {
		submission.Path = files[0].path
	}
	submission.Stale = slices.ContainsFunc(paths, func(path string) bool { return c.files.hasChangedSince(path, submission.EndSeq, reviewStartedAt) })
	switch {
	case claimed.IsRemoved: // the worker has found the quote in the review's diff
		submission.Evidence = &claimed
	case claimed.Quote == "" && submission.Path != "":
		if files[0].cite(submission, claimed.Line, claimed.EndLine, "") {
			submission.Evidence.IsUnconfirmed = true
		}
	case claimed.Quote == "" || submission.Stale: // an approximate match could be the code that fixes the defect
	case citeQuote(submission, files, claimed, quote.Text.FindApproximate):
	default:
		if submission.Evidence = c.findInJournal(claimed, submission.EndSeq); submission.Evidence != nil && submission.Path == "" {
			submission.Path = claimed.Path // a recording may be reviewed without its files
		}
		return submission.Evidence != nil
	}
	return true
}

func listNotePaths(text, claimedPath string) []string {
	if claimedPath != "" {
		return []string{claimedPath}
	}
	return advice.ListMentionedFiles(text)
}

// readNoteFiles returns the readable files that note may cite. A path may have the prefix of a diff's header.
// The caller does not hold the lock.
func (s *session) readNoteFiles(note advice.Note) (files []citedFile) {
	if note.Evidence == nil || note.Evidence.Path == "" && note.Evidence.Quote == "" {
		return nil
	}
	paths := listNotePaths(note.Text, s.env.sanitizer.SanitizeText(note.Evidence.Path))
	for _, path := range paths[:min(len(paths), maxSearchedFiles)] {
		for _, candidate := range slices.Compact([]string{path, strings.TrimPrefix(strings.TrimPrefix(path, "a/"), "b/")}) {
			if relativePath, content, err := s.readFile(candidate); err == nil {
				files = append(files, citedFile{relativePath, quote.NewText(content)})
				break
			}
		}
	}
	return files
}

// citeQuote cites the first of files in which find locates the quote. The quote decides the lines, since models miscount them.
func citeQuote(submission *advice.Submission, files []citedFile, claimed advice.Evidence, find func(quote.Text, string, int) quote.Match) bool {
	return claimed.Quote != "" && slices.ContainsFunc(files, func(file citedFile) bool {
		match := find(file.text, claimed.Quote, claimed.Line)
		return file.cite(submission, match.Line, match.EndLine, file.text.Repair(claimed.Quote, match))
	})
}

// cite sets the evidence of submission to lines of f, and reports whether they have any text.
func (f citedFile) cite(submission *advice.Submission, line, endLine int, quoted string) bool {
	lines := f.text.GetLines(line, endLine)
	cited := quote.StripWhitespace(strings.Join(lines, ""))
	if cited == "" {
		return false
	}
	submission.CitedText = strings.ToValidUTF8(cited[:min(len(cited), maxCitedBytes)], "")
	submission.Evidence = &advice.Evidence{Path: f.path, Line: line, EndLine: line + len(lines) - 1, Quote: textutil.TruncateMiddle(quoted, maxNoteBytes)}
	return true
}

// findInJournal cites the event that contains a quote: the cited one if it does, even approximately, and otherwise the newest.
func (c citationChecker) findInJournal(claimed advice.Evidence, endSeq int64) (found *advice.Evidence) {
	search := func(afterSeq, endSeq int64, find func(quote.Text, string, int) quote.Match) {
		// An event that cannot be read confirms nothing.
		_ = c.journal.ForEach(afterSeq, endSeq, func(event transcript.Event) {
			if !c.files.sharing.isEventShared(event) {
				return
			}
			var args any
			_ = json.Unmarshal(event.Args, &args) // most events have none
			for _, content := range append(listStrings(args), event.Text) {
				text := quote.NewText(content)
				if match := find(text, claimed.Quote, 0); match.Line > 0 {
					found = &advice.Evidence{Seq: event.Seq, Quote: textutil.TruncateMiddle(text.Repair(claimed.Quote, match), maxCitedBytes)}
				}
			}
		})
	}
	isCited := claimed.Seq > 0 && claimed.Seq <= endSeq
	if isCited {
		search(claimed.Seq-1, claimed.Seq, quote.Text.Find)
	}
	if found == nil {
		search(max(0, endSeq-maxSearchedEvents), endSeq, quote.Text.Find)
	}
	if found == nil && isCited {
		search(claimed.Seq-1, claimed.Seq, quote.Text.FindApproximate)
	}
	return found
}

// listStrings returns the strings in a JSON value.
func listStrings(value any) (texts []string) {
	switch value := value.(type) {
	case string:
		return []string{value}
	case []any:
		for _, item := range value {
			texts = append(texts, listStrings(item)...)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			texts = append(texts, listStrings(value[key])...)
		}
	}
	return texts
}
