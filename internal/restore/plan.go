package restore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// Plan describes a restore. Its paths are relative to Dir.
type Plan struct {
	Dir   string `json:"dir"`
	Point Point  `json:"point"`
	// Write lists the files to restore. Each Status is the change since the point.
	Write []Change `json:"write"`
	// Retained lists the files that were added since the point. A restore deletes nothing.
	Retained []string   `json:"stay,omitempty"`
	Skipped  []Omission `json:"leftOut,omitempty"`

	// privatePaths are those of Skipped that a command must not name.
	privatePaths map[string]bool
}

// PlanRestore computes how to restore point. now must be a point of the directory's current state.
func (f *Snapshotter) PlanRestore(ctx context.Context, point, now Point) (*Plan, error) {
	c, err := f.compareReadable(ctx, point, now)
	if err != nil {
		return nil, err
	}
	plan := &Plan{Dir: c.Dir, Point: point, Write: []Change{}, privatePaths: map[string]bool{}}
	var blobIDs []string
	for _, change := range c.Changes {
		if change.Status != Added {
			blobIDs = append(blobIDs, change.Before.ID)
		}
	}
	missing, err := point.FindMissingBlobs(ctx, blobIDs)
	if err != nil {
		return nil, err
	}
	for _, path := range c.lostTrees {
		plan.Skipped = append(plan.Skipped, Omission{path, Unavailable})
	}
	for _, change := range c.Changes {
		path := filepath.Join(c.Dir, change.Path)
		if change.Status == Added {
			plan.Retained = append(plan.Retained, change.Path)
			continue
		} else if change.Unheld && matchesVersion(path, change.Before) {
			continue
		}
		reason := findSkipReason(c.Dir, change, now)
		if reason == "" && paths.Exists(path) && !matchesVersion(path, change.After) {
			reason = NotRecoverable
		} else if reason == "" && missing[change.Before.ID] {
			reason = Unavailable
		}
		if reason == "" {
			plan.Write = append(plan.Write, change)
		} else {
			plan.Skipped, plan.privatePaths[change.Path] = append(plan.Skipped, Omission{change.Path, reason}), change.Private
		}
	}
	return plan, nil
}

// matchesVersion reports whether the file or symbolic link at path has the content of version.
func matchesVersion(path string, version FileVersion) bool {
	if version.Mode != filemode.Symlink {
		return matchesFile(path, version.ID)
	}
	target, err := os.Readlink(path)
	hasher := git.NewObjectHasher(len(version.ID)/2, plumbing.BlobObject, len(target))
	hasher.Write([]byte(target))
	return err == nil && git.ObjectID(hasher.Sum(nil)).String() == version.ID
}

// RestrictToPaths restricts the plan to the requested paths and their descendants. Each is absolute or relative to base.
func (p *Plan) RestrictToPaths(base string, requested []string) error {
	chosen, used := make([]string, len(requested)), map[string]bool{}
	for i, path := range requested {
		if chosen[i] = resolveUnderBase(base, path); chosen[i] == "" {
			return fmt.Errorf("%s is outside %s", path, base)
		}
	}
	isExcluded := func(path string) bool {
		within := slices.DeleteFunc(paths.ListAncestors(filepath.Join(p.Dir, path)), func(ancestor string) bool { return !slices.Contains(chosen, ancestor) })
		for _, path := range within {
			used[path] = true
		}
		return len(within) == 0
	}
	p.Write = slices.DeleteFunc(p.Write, func(c Change) bool { return isExcluded(c.Path) })
	p.Skipped = slices.DeleteFunc(p.Skipped, func(o Omission) bool { return isExcluded(o.Path) })
	p.Retained = slices.DeleteFunc(p.Retained, isExcluded)
	for _, path := range chosen {
		if !used[path] && !paths.Exists(path) {
			return fmt.Errorf("%s is neither in the point nor in the directory", path)
		}
	}
	return nil
}

// resolveUnderBase returns path with base as its prefix, or "" if it is outside base. It resolves only links that lead into base.
func resolveUnderBase(base, path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(base, path)
	}
	path = filepath.Clean(path)
	for _, ancestor := range slices.Backward(paths.ListAncestors(path)) {
		if target := paths.ResolveSymlinks(ancestor); paths.Contains(base, target) {
			return filepath.Join(target, path[len(ancestor):])
		}
	}
	return ""
}

// findSkipReason returns the reason that restoring change would lose data or write to a forbidden path, or "".
func findSkipReason(dir string, change Change, now Point) OmissionReason {
	if change.Before.Mode == filemode.Submodule || change.After.Mode == filemode.Submodule {
		return Submodule
	}
	// A private file in a .git or a nested repository was saved on request.
	names := strings.Split(change.Path, "/")
	if !filepath.IsLocal(change.Path) || !change.Private && slices.ContainsFunc(names, isGitName) {
		return InvalidName
	}
	for i, name := range names {
		dir = filepath.Join(dir, name)
		info, err := os.Lstat(dir)
		switch last := i == len(names)-1; {
		case errors.Is(err, fs.ErrNotExist):
			return ""
		case err != nil:
			return Unreadable
		case info.IsDir() == last:
			return PathConflict
		case last && change.Status == Deleted:
			return NotRecoverable
		case !last && change.Status == Deleted && !change.Private && (git.HasGitEntry(dir) || now.hasSubmodule(dir)):
			return NestedRepository
		}
	}
	return ""
}

func (p Point) hasSubmodule(dir string) bool {
	return slices.ContainsFunc(p.Omitted.Named, func(o Omission) bool { return o.Reason == Submodule && filepath.Join(p.Dir(), o.Path) == dir })
}

// Apply writes the files.
func (p *Plan) Apply(ctx context.Context) error { return p.Point.RevertChanges(ctx, p.Dir, p.Write) }
