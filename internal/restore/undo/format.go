package undo

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
	"wardcouncil.io/ward/internal/textutil"
)

// maxListedOthers limits the list of files that an undo has nothing to do with.
const maxListedOthers = 20

// DescribeTurn returns the heading of a session's turn.
func DescribeTurn(session string, turn history.Turn) string {
	if turn.Number == 0 {
		return "the start of " + session
	}
	return fmt.Sprintf("turn %d of %s (%s): %q", turn.Number, session, turn.Time.Local().Format(time.DateTime), turn.Prompt)
}

// DescribeTarget returns what p reverts.
func (p *Plan) DescribeTarget() string {
	switch shortID := (restore.Point{ID: p.Point}).ShortID(); {
	case p.IsReversal:
		return "the undo that followed " + shortID
	case p.Point != "":
		return "the agent's changes since " + shortID
	case p.Call != nil:
		return fmt.Sprintf("%q in %s", p.Call.Label(), DescribeTurn(p.Session, p.Turn))
	}
	return DescribeTurn(p.Session, p.Turn)
}

// Format returns a plan that has Directories as lines of text. Each list has up to maxPaths paths, relative to baseDir.
func (p *Plan) Format(baseDir string, maxPaths int) string {
	var restored, removed, partial, conflicts, skipped, others []string
	for _, part := range p.Directories {
		relative, _ := filepath.Rel(baseDir, part.Dir) // both are absolute
		prefix := strings.TrimPrefix(relative+"/", "./")
		for _, repository := range part.RemovedRepositories {
			removed = append(removed, prefix+repository+" (a repository)")
		}
		for index, change := range part.Revert {
			if textutil.HasAnyPrefix(change.Path, part.RemovedRepositories...) {
				continue
			}
			// Revert is sorted, so a directory is followed by its content, which implies its creation or removal.
			if next := part.Revert[min(index+1, len(part.Revert)-1)]; change.Status != restore.Modified && next.Path != change.Path &&
				history.Path(change.Path).IsDirectory() && strings.HasPrefix(next.Path, change.Path) {
				continue
			} else if parent, _, isInGitDir := strings.Cut("/"+change.Path, "/.git/"); isInGitDir && change.Status == restore.Deleted {
				// A repository's objects would push the user's files out of the list.
				restored = append(restored, prefix+(parent + "/.git/")[1:]+" (deleted files)")
			} else if change.Status == restore.Added {
				removed = append(removed, prefix+change.Path)
			} else {
				restored = append(restored, fmt.Sprintf("%s%s (was %s)", prefix, change.Path, change.Status))
			}
		}
		for _, omission := range part.Skipped {
			skipped = append(skipped, fmt.Sprintf("%s%s (%s)", prefix, omission.Path, omission.Reason))
		}
		appendPaths := func(list, paths []string) []string {
			for _, path := range paths {
				list = append(list, prefix+path)
			}
			return list
		}
		partial, conflicts, others = appendPaths(partial, part.Partial), appendPaths(conflicts, part.Conflicts), appendPaths(others, part.Others)
	}
	title, restoreHeading, removeHeading := "Would undo", "Would restore:", "Would remove:"
	if p.ReverseCommand != "" {
		title, restoreHeading, removeHeading = "Undid", "Restored:", "Removed:"
	}
	text := textutil.SanitizeLine(title+" "+p.DescribeTarget()) + "\n"
	for _, call := range p.Unfinished {
		text += fmt.Sprintf("%q has not reported a result, so every change since it began counts as the agent's.\n", textutil.SanitizeLine(call.Label()))
	}
	text += formatList(restoreHeading, slices.Compact(restored), maxPaths) + formatList(removeHeading, removed, maxPaths) +
		formatList("Only back to a change that someone else made:", partial, maxPaths) +
		formatList("Left alone, because someone else has changed them since:", conflicts, maxPaths) +
		formatList("Cannot be reverted:", skipped, maxPaths) +
		formatList("Changed by someone else, and left alone:", others, min(maxPaths, maxListedOthers))
	if p.ReverseCommand == "" {
		return text + "Nothing was changed. Add --yes to undo.\n"
	}
	if len(restored)+len(removed) == 0 {
		text += "No file was changed.\n"
	}
	return text + "To reverse: " + textutil.SanitizeLine(p.ReverseCommand) + "\n"
}

// formatList returns heading and the first limit of items, followed by the count of the rest.
func formatList(heading string, items []string, limit int) string {
	if len(items) == 0 {
		return ""
	}
	text := heading + "\n"
	for _, item := range items[:min(len(items), limit)] {
		text += "  " + textutil.SanitizeLine(item) + "\n"
	}
	if len(items) > limit {
		text += fmt.Sprintf("  and %d more\n", len(items)-limit)
	}
	return text
}
