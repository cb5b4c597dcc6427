package git

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"wardcouncil.io/ward/internal/paths"
)

// maxFileSize is git's limit on the size of an ignore file.
const maxFileSize = 100 << 20

// Repository is the layout of one worktree, and a Runner for it. Outside a repository, GitDir and CommonDir are empty.
type Repository struct {
	Runner
	// Root is the worktree's top-level directory. GitDir contains its HEAD and index, and CommonDir the objects and refs.
	Root, GitDir, CommonDir string
}

// FindRepository returns the repository that contains dir, or nil if there is none. dir need not exist.
// It uses git's own discovery, which enforces safe.directory, so the result may be used to write and to run filters.
func FindRepository(ctx context.Context, dir string) (*Repository, error) {
	dirs := paths.ListAncestors(dir)
	if !slices.ContainsFunc(dirs, func(d string) bool { return paths.Exists(filepath.Join(d, ".git")) }) {
		return nil, nil
	}
	runner := Runner{Dir: dirs[slices.IndexFunc(dirs, paths.Exists)]}
	output, err := runner.Run(ctx, "", "rev-parse", "--path-format=absolute", "--show-toplevel", "--git-dir", "--git-common-dir")
	if err != nil && (strings.Contains(err.Error(), "not a git repository") || strings.Contains(err.Error(), "does not point to a valid repository")) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.TrimSuffix(output, "\n"), "\n")
	if len(lines) != 3 || !slices.Contains(dirs, lines[0]) {
		return nil, fmt.Errorf("git rev-parse found no usable worktree for %q (git 2.31 or later is required)", dir)
	}
	return &Repository{Runner: Runner{Dir: lines[0]}, Root: lines[0], GitDir: lines[1], CommonDir: lines[2]}, nil
}

// HasGitEntry reports whether git's discovery stops at dir: its .git is a file, or a directory with a HEAD.
func HasGitEntry(dir string) bool {
	info, err := os.Stat(filepath.Join(dir, ".git"))
	return err == nil && (!info.IsDir() || paths.Exists(filepath.Join(dir, ".git", "HEAD")))
}

// IsWorktreeRoot reports whether dir/.git is a git directory, or a file that points to one. It does not run git.
func IsWorktreeRoot(dir string) bool {
	gitDir := resolveGitDir(dir)
	return gitDir != "" && paths.Exists(filepath.Join(gitDir, "HEAD"))
}

// resolveGitDir returns root/.git, or its target if it is a file, or "" if it does not exist.
func resolveGitDir(root string) string {
	path := filepath.Join(root, ".git")
	if info, err := os.Stat(path); err != nil {
		return ""
	} else if info.IsDir() {
		return path
	}
	return resolvePath(root, strings.TrimSpace(strings.TrimPrefix(ReadFile(path, 0), "gitdir:")))
}

// resolvePath makes a path from one of git's files absolute, relative to dir.
func resolvePath(dir, path string) string {
	path = strings.TrimPrefix(path, ":(optional)")
	if rest, ok := strings.CutPrefix(path, "~/"); ok {
		return filepath.Join(os.Getenv("HOME"), rest)
	}
	if filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(dir, path)
}

// ReadFile returns the content of a regular file, opened with the additional flags. As in git, an unreadable file is empty.
func ReadFile(path string, flags int) string {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK|flags, 0)
	if err != nil {
		return ""
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil || !info.Mode().IsRegular() {
		return ""
	}
	content, _ := io.ReadAll(io.LimitReader(file, maxFileSize))
	return string(content)
}
