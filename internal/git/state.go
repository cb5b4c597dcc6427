package git

import (
	"context"
	"errors"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"wardcouncil.io/ward/internal/paths"
)

// State is the remote and the HEAD of a worktree.
type State struct {
	// Remote is the result of ReadRemoteName.
	Remote string
	// Branch is empty if HEAD is detached, and Head is empty if the branch is unborn.
	Branch, Head string
}

// ReadState returns the state of the worktree that contains dir, or nil if dir is outside any repository.
// It runs git only after the configuration, HEAD or the branch has changed. The caller must not modify the result.
func ReadState(dir string) (*State, error) {
	root, err := findWorktreeRoot(dir)
	if root == "" {
		return nil, err
	}
	return getWorktreeCache(root).state.get(func(ctx context.Context, dependencies Dependencies) (*State, error) {
		metadata, err := ReadMetadata(root)
		if err != nil {
			return nil, err
		}
		ref, refErr := metadata.runOptionalQuery(ctx, "symbolic-ref", "--quiet", "HEAD")
		head, headErr := metadata.runOptionalQuery(ctx, "rev-parse", "--quiet", "--verify", "HEAD")
		if err := errors.Join(refErr, headErr); err != nil {
			return nil, fmt.Errorf("read HEAD of %q: %w", root, err)
		}
		dependencies.Add(slices.Concat(metadata.listSourceFiles(), metadata.listHeadFiles())...)
		if ref != "" {
			for _, name := range []string{ref, "packed-refs", "reftable/tables.list"} {
				dependencies.Add(filepath.Join(metadata.CommonDir, name))
			}
		}
		return &State{Remote: metadata.findRemoteName(), Branch: strings.TrimPrefix(ref, "refs/heads/"), Head: head}, nil
	})
}

// findWorktreeRoot returns the root of the worktree that contains dir, or "" if there is none.
func findWorktreeRoot(dir string) (string, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return "", err
	}
	ancestors := paths.ListAncestors(paths.ResolveSymlinks(dir))
	i := slices.IndexFunc(ancestors, HasGitEntry)
	if i < 0 {
		return "", nil
	}
	if !IsWorktreeRoot(ancestors[i]) {
		return "", fmt.Errorf("%q does not point to a git directory", filepath.Join(ancestors[i], ".git"))
	}
	return ancestors[i], nil
}

// listHeadFiles returns the files that store HEAD, in both ref formats.
func (r *Repository) listHeadFiles() []string {
	return []string{filepath.Join(r.GitDir, "HEAD"), filepath.Join(r.GitDir, "reftable", "tables.list")}
}

// runOptionalQuery returns one line of output, or "" for exit status 1, which means that there is no result.
func (r Runner) runOptionalQuery(ctx context.Context, args ...string) (string, error) {
	output, err := r.Run(ctx, "", args...)
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok && exitErr.ExitCode() == 1 {
		return "", nil
	}
	return strings.TrimSuffix(output, "\n"), err
}
