package workspace

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/git/ignore"
)

// batchSize splits a large directory among the workers.
const batchSize = 64

// batch contains some files of one directory, and their search results.
type batch struct {
	// fd is the directory's descriptor, and dir its path relative to the workspace.
	fd      int
	dir     string
	matcher *ignore.Matcher
	names   []string
	// closeDirectory is set only on a directory's last batch.
	closeDirectory func() error

	done    chan struct{}
	matches []string
	skipped []string
}

// openAt opens the entry name of dirFD. A single component opened with O_NOFOLLOW cannot escape the directory,
// so this confines access as os.Root does, with a third of its system calls.
func openAt(dirFD int, name string, flags int) (int, error) {
	for {
		fd, err := unix.Openat(dirFD, name, unix.O_RDONLY|unix.O_NOFOLLOW|unix.O_NONBLOCK|unix.O_CLOEXEC|flags, 0)
		if err != unix.EINTR { //nolint:errorlint // A system call's error is never wrapped.
			return fd, err
		}
	}
}

// walker sends a tree's regular files in batches, in a fixed order: a directory's files by name, then its subdirectories.
type walker struct {
	workspace *Workspace
	send      func(*batch)
	// onlyName, if set, restricts the walk to that file.
	onlyName string
}

func (w walker) walk(ctx context.Context, parentFD int, name, dir string, matcher *ignore.Matcher) {
	fd, err := openAt(parentFD, name, unix.O_DIRECTORY)
	if err != nil {
		w.send(&batch{skipped: []string{newPathError(dir, err).Error()}})
		return
	}
	directory := os.NewFile(uintptr(fd), filepath.Join(w.workspace.dir, dir))
	last := &batch{closeDirectory: directory.Close}
	defer w.send(last)
	entries, err := directory.ReadDir(0)
	if err != nil {
		last.skipped = []string{newPathError(dir, err).Error()}
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return strings.Compare(a.Name(), b.Name()) })
	var files, subdirectories []string
	for _, entry := range entries {
		switch name := entry.Name(); {
		case w.onlyName != "" && name != w.onlyName, w.workspace.privacy.isPrivate(directory.Name(), name):
		case entry.Type().IsRegular():
			files = append(files, name)
		case entry.IsDir() && !matcher.IsIgnored(name, true):
			subdirectories = append(subdirectories, name)
		}
	}
	for names := range slices.Chunk(files, batchSize) {
		w.send(&batch{fd: fd, dir: dir, matcher: matcher, names: names})
	}
	for _, name := range subdirectories {
		if ctx.Err() != nil {
			return
		}
		path := filepath.Join(dir, name)
		if child, err := matcher.Enter(name); err != nil {
			w.send(&batch{skipped: []string{newPathError(path, err).Error()}})
		} else {
			w.walk(ctx, fd, name, path, child)
		}
	}
}
