// Package loss measures what a command destroys in a session's directories: before the command from git and the file
// system, and after it from restore points. Package risk decides whether that matters.
package loss

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/evidence/risk"
	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

const (
	// maxListedFiles bounds the files of one inspection, and maxGlobMatches the paths that one glob stands for.
	maxListedFiles = 5000
	maxGlobMatches = 1000
)

var errNoRepository = errors.New("the directory is in no git repository")

// Target is an effect, resolved to the existing paths in one of a session's directories.
type Target struct {
	risk.Effect
	// Dir is the session's directory, and Paths are absolute.
	Dir   string
	Paths []string
}

// Resolve returns the target of effect, or false if it is in none of dirs. It runs no process.
func Resolve(effect risk.Effect, dirs []string) (target Target, isInside bool) {
	name := paths.ExpandHome(effect.Path)
	if effect.IsRemote || !filepath.IsAbs(name) || strings.Contains(name, "$") {
		return target, false
	}
	// Deleting a symbolic link leaves its target alone, but writing to it does not.
	if effect.Kind == risk.Delete {
		name = filepath.Join(paths.ResolveSymlinks(filepath.Dir(name)), filepath.Base(name))
	} else {
		name = paths.ResolveSymlinks(name)
	}
	ancestors := paths.ListAncestors(name)
	index := slices.IndexFunc(ancestors, func(ancestor string) bool { return slices.Contains(dirs, ancestor) })
	if index < 0 || !paths.Exists(ancestors[index]) {
		return target, false
	}
	target = Target{Effect: effect, Dir: ancestors[index]}
	matches := []string{name}
	if effect.Kind == risk.Discard && strings.Contains(filepath.Base(name), "*") { // git matches a pathspec at any depth
		matches, target.NamePatterns = []string{filepath.Dir(name)}, []string{filepath.Base(name)}
	} else if !paths.Exists(name) {
		matches = expandGlob(name)
	}
	for _, match := range matches[:min(len(matches), maxGlobMatches)] {
		info, err := os.Lstat(match)
		switch relative := target.makeRelative(match); {
		case err != nil, info.IsDir() && (effect.Kind == risk.Overwrite || effect.Kind == risk.Delete && !effect.IsRecursive):
		case !info.IsDir() && (!info.Mode().IsRegular() || info.Size() == 0):
		case effect.Kind != risk.Discard && risk.IsBuildOutput(relative):
		default:
			target.Paths = append(target.Paths, match)
		}
	}
	return target, true
}

// expandGlob matches pattern as a shell does: a wildcard does not match a leading dot.
func expandGlob(pattern string) []string {
	matches, _ := filepath.Glob(pattern) // a malformed pattern matches nothing
	return slices.DeleteFunc(matches, func(match string) bool { return filepath.Base(match)[0] == '.' && filepath.Base(pattern)[0] != '.' })
}

func (t Target) makeRelative(name string) string {
	relative, _ := filepath.Rel(t.Dir, name) // both are absolute
	return relative
}

// ListSavePaths returns the paths that a restore point should hold before the command runs. inspection may be empty.
func (t Target) ListSavePaths(inspection risk.Inspection) (names []string) {
	switch {
	case t.Kind == risk.Discard || t.Kind == risk.DropStash || t.Kind == risk.DeleteBranch:
	case t.Kind == risk.Clean || t.Kind == risk.RemoveWorktree || t.IsPartial || len(t.NamePatterns) > 0:
		for _, file := range inspection.Files {
			if path.Base(file.Path) != ".git" || !t.IsPartial {
				names = append(names, filepath.Join(t.Dir, file.Path))
			}
		}
	default:
		names = slices.DeleteFunc(slices.Clone(t.Paths), func(name string) bool { return restore.IsGeneratedDirectory(filepath.Base(name)) })
	}
	return names
}

// ListJudgedPaths returns the paths for which inspection settles whether the command loses data.
func (t Target) ListJudgedPaths(inspection risk.Inspection) (names []string) {
	if t.IsPartial {
		return nil
	}
	if (t.Kind == risk.Delete || t.Kind == risk.RemoveWorktree) && len(t.NamePatterns) == 0 {
		return t.Paths
	}
	for _, file := range inspection.Files {
		names = append(names, filepath.Join(t.Dir, file.Path))
	}
	return names
}

// Inspect lists what t would destroy and git does not hold. It sets no File.Author. A stash that is not older than
// sessionStart is the session's own.
func (t Target) Inspect(ctx context.Context, sessionStart time.Time) (inspection risk.Inspection, err error) {
	if len(t.Paths) == 0 {
		return inspection, nil
	}
	root := git.FindWorktreeRoot(t.Paths[0])
	isGitCommand := t.Kind != risk.Delete && t.Kind != risk.Overwrite && t.Kind != risk.External
	switch {
	case root == "" && isGitCommand:
		return inspection, errNoRepository
	case root == "" && t.Kind == risk.Overwrite && !t.IsEmptying && !risk.IsDataFile(filepath.Base(t.Paths[0])):
		return inspection, nil // without git, every rewrite replaces the only copy, so the trees judge how much is left
	case t.Kind == risk.DropStash:
		inspection.Subjects, err = listEarlierStashes(ctx, git.Runner{Dir: root}, t.Subjects, sessionStart)
		return inspection, err
	case t.Kind == risk.DeleteBranch:
		inspection.Subjects, err = listUnmergedBranches(ctx, git.Runner{Dir: root}, t.Subjects)
		return inspection, err
	case t.IsWholeWorktree:
		t.Paths = []string{root}
	}
	lister := fileLister{target: t}
	byRoot := map[string][]string{}
	for _, name := range t.Paths {
		if root = git.FindWorktreeRoot(name); root == "" || slices.Contains(strings.Split(name[len(root):], "/"), ".git") {
			err = errors.Join(err, lister.walk(ctx, name, false))
		} else {
			byRoot[root] = append(byRoot[root], name)
		}
	}
	for root, names := range byRoot {
		err = errors.Join(err, lister.listWorktree(ctx, root, names))
	}
	return risk.Inspection{Files: lister.files}, err
}

// fileLister collects the files that its target destroys.
type fileLister struct {
	target Target
	files  []risk.File
}

// listWorktree adds the changed, untracked and ignored files under names, which are in the worktree at root.
func (l *fileLister) listWorktree(ctx context.Context, root string, names []string) error {
	t := l.target
	args := []string{"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all"}
	if t.Kind == risk.Discard {
		args[len(args)-1] = "--untracked-files=no"
	} else if t.Kind != risk.Clean || t.RemovesIgnored {
		args = append(args, "--ignored=matching")
	}
	output, err := git.Runner{Dir: root}.Run(ctx, "", slices.Concat(args, []string{"--"}, names)...)
	if t.Kind == risk.Delete && slices.Contains(names, root) && !git.IsLinkedWorktree(root) {
		err = errors.Join(err, l.walk(ctx, filepath.Join(root, ".git"), false))
	}
	for _, record := range git.SplitRecords(output) {
		code, name := record[:2], filepath.Join(root, record[3:])
		switch isTracked := code != "??" && code != "!!"; {
		case t.KeepsUnignored && code != "!!", isTracked && (t.Kind == risk.Clean || strings.Contains(code, "D")):
		case isTracked && (t.Kind == risk.Discard || !git.HasGitEntry(name)):
			l.add(name, true)
		default:
			// git names an ignored directory even if the command names only a part of it.
			parts := slices.DeleteFunc(slices.Clone(names), func(part string) bool { return !paths.Contains(name, part) })
			if len(parts) == 0 {
				parts = []string{name}
			}
			for _, part := range parts {
				err = errors.Join(err, l.walk(ctx, part, code == "!!"))
			}
		}
	}
	return err
}

// walk adds each file at or under top, which git does not track.
func (l *fileLister) walk(ctx context.Context, top string, isIgnored bool) error {
	return filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		switch {
		case ctx.Err() != nil:
			return ctx.Err()
		case len(l.files) >= maxListedFiles:
			return fs.SkipAll
		case err != nil:
			return nil //nolint:nilerr // what cannot be listed cannot be deleted
		case !entry.IsDir():
			if entry.Type().IsRegular() && entry.Name() != ".git" {
				l.add(name, false)
			}
			return nil
		case entry.Name() == ".git":
			l.add(name, false)
		case isIgnored && restore.IsGeneratedDirectory(entry.Name()), risk.IsBuildOutput(l.target.makeRelative(name)):
		case !git.IsWorktreeRoot(name):
			return nil
		case l.target.Kind != risk.Clean: // git clean skips a nested repository
			if err := l.listWorktree(ctx, name, []string{name}); err != nil {
				return err
			}
		}
		return fs.SkipDir
	})
}

func (l *fileLister) add(name string, isTracked bool) {
	relative := l.target.makeRelative(name)
	matchesPattern := func(pattern string) bool {
		return slices.ContainsFunc(strings.Split(relative, "/"), func(component string) bool {
			matches, _ := path.Match(pattern, component) // a malformed pattern matches nothing
			return matches
		})
	}
	if patterns := l.target.NamePatterns; len(l.files) < maxListedFiles && (len(patterns) == 0 || slices.ContainsFunc(patterns, matchesPattern)) {
		l.files = append(l.files, risk.File{Path: relative, IsTracked: isTracked, IsEmptied: l.target.IsEmptying, CreatedAt: history.ReadBirthTime(name)})
	}
}

// listEarlierStashes returns those of selected, or of all stashes if it is empty, that were made before sessionStart.
func listEarlierStashes(ctx context.Context, runner git.Runner, selected []string, sessionStart time.Time) (stashes []string, err error) {
	output, err := runner.Run(ctx, "", "stash", "list", "--format=%ct")
	for index, field := range strings.Fields(output) {
		name := "stash@{" + strconv.Itoa(index) + "}"
		seconds, _ := strconv.ParseInt(field, 10, 64) // git prints a number
		if seconds <= sessionStart.Unix() && (len(selected) == 0 || slices.Contains(selected, name) || slices.Contains(selected, strconv.Itoa(index))) {
			stashes = append(stashes, name)
		}
	}
	return stashes, err
}

// listUnmergedBranches returns those of branches that have a commit which no other branch, tag or remote holds.
func listUnmergedBranches(ctx context.Context, runner git.Runner, branches []string) (unmerged []string, err error) {
	var exclusions []string
	for _, branch := range branches {
		exclusions = append(exclusions, "--exclude="+branch)
	}
	for _, branch := range branches {
		args := slices.Concat([]string{"rev-list", "--ignore-missing", "-1", "refs/heads/" + branch, "--not"}, exclusions, []string{"--branches", "--remotes", "--tags"})
		output, err := runner.Run(ctx, "", args...)
		if err != nil {
			return nil, err
		}
		if output != "" && !isSquashMerged(ctx, runner, branch) {
			unmerged = append(unmerged, branch)
		}
	}
	return unmerged, nil
}

// isSquashMerged reports whether HEAD has branch's version of every file that the branch has changed.
func isSquashMerged(ctx context.Context, runner git.Runner, branch string) bool {
	changed, err := runner.Run(ctx, "", "diff", "--name-only", "-z", "--no-renames", "HEAD...refs/heads/"+branch, "--")
	differing, diffErr := runner.Run(ctx, "", "diff", "--name-only", "-z", "--no-renames", "HEAD", "refs/heads/"+branch, "--")
	return err == nil && diffErr == nil && changed != "" &&
		!slices.ContainsFunc(git.SplitRecords(changed), func(name string) bool { return strings.Contains("\x00"+differing, "\x00"+name+"\x00") })
}
