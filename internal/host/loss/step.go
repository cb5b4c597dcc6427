package loss

import (
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

// clockResolution covers the lag of the coarse clock from which files get their timestamps.
const clockResolution = 10 * time.Millisecond

// Step is what has happened in one directory between two of a session's restore points.
type Step struct {
	// Previous has no ID if Current is the directory's first point.
	Previous, Current restore.Point
	// Record has the changes, and Earlier the records before it.
	Record  history.Record
	Earlier history.Records
	// Calls are the session's calls that ran in the step.
	Calls []history.Call
	// NotSaved is what Current was asked to save, and could not.
	NotSaved []restore.Omission
}

// Destroyed is a version of a file that a call has destroyed, and that neither git holds nor the session made.
type Destroyed struct {
	risk.File
	Kind risk.Kind
	Call history.Call
}

// ListDestroyed returns what the step's calls have deleted, reverted to git's version, or cut to less than half its size.
func (s Step) ListDestroyed(ctx context.Context) (destroyed []Destroyed) {
	isWritten := map[string]bool{}
	for _, change := range s.Record.Changes {
		isWritten[change.After.ID] = true
	}
	var candidates []history.Change
	for _, change := range s.Record.Changes {
		isMoved, isEdit := isWritten[change.Before.ID] || !change.After.Exists() && s.isConverted(string(change.Path)), change.After.Exists() && len(s.Record.FindCall(change.Call).Paths) > 0
		if change.Call != 0 && change.Before.ID != "" && change.Before.Mode != filemode.Symlink && !isMoved && !isEdit && !change.After.IsUnheld() && !isGenerated(change) {
			candidates = append(candidates, change)
		}
	}
	if len(candidates) == 0 {
		return nil
	}
	authorship, versions := NewAuthorship(s.Record.Dir, s.Earlier, s.Previous.ReadBlob), map[string][]history.Version{}
	for _, change := range candidates {
		if path := string(change.Path); !authorship.IsCreated(s.Record.ResolvePath(change)) {
			versions[path] = append(slices.Clip(authorship.versions[path]), change.Before)
		}
	}
	isHeld := authorship.selectHeldByGit(ctx, versions)
	s.removeUnreachable(ctx, isHeld, versions)
	candidates = slices.DeleteFunc(candidates, func(change history.Change) bool {
		return versions[string(change.Path)] == nil || isHeld[string(change.Path)]
	})
	var afterIDs []string
	for _, change := range candidates {
		afterIDs = append(afterIDs, change.After.ID)
	}
	isReverted, readCount := findObjects(ctx, git.Runner{Dir: s.Record.Dir}, afterIDs), 0
	for _, change := range candidates {
		lost := Destroyed{File: risk.File{Path: string(change.Path), Author: risk.UserAuthor}, Kind: risk.Delete, Call: s.Record.FindCall(change.Call)}
		if change.After.Exists() {
			info, err := os.Lstat(s.Record.ResolvePath(change))
			if lost.Kind = risk.Overwrite; err == nil && info.Size() > 0 && isReverted[change.After.ID] && !s.isStaged(change.After) {
				lost.Kind, lost.IsTracked = risk.Discard, true
			} else if readCount++; err != nil || readCount > maxReadBlobs || !s.hasShrunk(ctx, change.Before, info.Size()) {
				continue
			}
			lost.IsEmptied = info.Size() == 0
		}
		destroyed = append(destroyed, lost)
	}
	return destroyed
}

// conversionSuffixes are those that a compressor or an encryption tool adds to a file's name, or removes from it.
var conversionSuffixes = []string{".gz", ".bz2", ".xz", ".zst", ".lz4", ".lzma", ".br", ".Z", ".zip", ".gpg", ".age"}

// isConverted reports whether the step has written the deleted file at path in another encoding.
func (s Step) isConverted(path string) bool {
	return slices.ContainsFunc(conversionSuffixes, func(suffix string) bool {
		other, isEncoded := strings.CutSuffix(path, suffix)
		if !isEncoded {
			other = path + suffix
		}
		return history.ReadChangeTime(filepath.Join(s.Record.Dir, other)).After(s.Record.PreviousTime.Add(-clockResolution))
	})
}

// removeUnreachable removes from isHeld each path whose only version in git is one that the step has stored and no ref,
// reflog or index has, as after `git stash drop`.
func (s Step) removeUnreachable(ctx context.Context, isHeld map[string]bool, versions map[string][]history.Version) {
	runner := git.Runner{Dir: s.Record.Dir}
	listReachable := sync.OnceValues(func() (string, error) {
		since := fmt.Sprintf("--since=%d +0000", s.Record.PreviousTime.Unix()-1)
		return runner.Run(ctx, "", "rev-list", "--objects", "--no-object-names", "--all", "--reflog", "--indexed-objects", since)
	})
	for _, path := range slices.Sorted(maps.Keys(isHeld))[:min(len(isHeld), maxReadBlobs)] {
		last := versions[path][len(versions[path])-1]
		if !s.isStaged(last) {
			continue
		}
		var earlierIDs []string
		for _, version := range versions[path] {
			if version.ID != last.ID {
				earlierIDs = append(earlierIDs, version.ID)
			}
		}
		if reachable, err := listReachable(); err == nil && !strings.Contains(reachable, last.ID) && len(findObjects(ctx, runner, earlierIDs)) == 0 {
			delete(isHeld, path)
		}
	}
}

// isStaged reports whether git has a version because the step itself added it, as an edit that is then committed does.
// Discarding restores a version whose object is older.
func (s Step) isStaged(version history.Version) bool {
	metadata, err := git.ReadMetadata(git.FindWorktreeRoot(s.Record.Dir))
	if err != nil {
		return false
	}
	info, err := os.Stat(filepath.Join(metadata.CommonDir, "objects", version.ID[:2], version.ID[2:]))
	return err == nil && info.ModTime().After(s.Record.PreviousTime.Add(-clockResolution))
}

func (s Step) hasShrunk(ctx context.Context, before history.Version, size int64) bool {
	content, err := s.Previous.ReadBlob(ctx, before.ID)
	return err == nil && 2*size < int64(len(content))
}

func isGenerated(change history.Change) bool {
	path := string(change.Path)
	return risk.IsBuildOutput(path) || change.Private && slices.ContainsFunc(strings.Split(filepath.Dir(path), "/"), restore.IsGeneratedDirectory)
}

// ListUnsaved returns what existed at Previous without being held, and has since been deleted or cut to less than half its size.
func (s Step) ListUnsaved(ctx context.Context) (unsaved []restore.Omission, err error) {
	if s.Previous.ID == "" || s.Previous.ID == s.Current.ID {
		return nil, nil
	}
	before, err := s.Previous.ListUnheld(ctx)
	if err != nil {
		return nil, err
	}
	after, err := s.Current.ListUnheld(ctx)
	if err != nil {
		return nil, err
	}
	wasUnheld, isUnheld := indexByPath(before), indexByPath(after)
	for _, unheld := range before {
		info, statErr := os.Lstat(filepath.Join(s.Record.Dir, unheld.Path))
		isMove := func(other restore.UnheldPath) bool {
			return !wasUnheld[other.Path] && other.IsDirectory == unheld.IsDirectory && (other.Size == unheld.Size || other.IsDirectory && other.Reason == unheld.Reason)
		}
		switch {
		case unheld.Reason == restore.Generated || unheld.Reason == restore.Submodule || risk.IsBuildOutput(unheld.Path):
		case statErr == nil && !info.IsDir() && 2*info.Size() >= unheld.Size:
		// A directory that points now hold has lost most of its content, unless this point saved it on request.
		case statErr == nil && info.IsDir() && (isUnheld[unheld.Path] || s.Current.SavedCount > 0 || unheld.Reason != restore.LargeIgnoredDirectory):
		case statErr != nil && (slices.ContainsFunc(after, isMove) || s.isConverted(unheld.Path)):
		default:
			unsaved = append(unsaved, restore.Omission{Path: filepath.Clean(unheld.Path), Reason: unheld.Reason})
		}
	}
	return unsaved, nil
}

func indexByPath(list []restore.UnheldPath) map[string]bool {
	index := make(map[string]bool, len(list))
	for _, unheld := range list {
		index[unheld.Path] = true
	}
	return index
}
