package undo

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/history"
)

func isDirectoryChange(change restore.Change) bool { return history.Path(change.Path).IsDirectory() }

// addDirectory adds the directory at path, to which changes were made, to Revert unless someone else has changed it since.
func (d *DirectoryPlan) addDirectory(path string, changes []history.Change) {
	var present history.Version
	absolutePath := filepath.Join(d.Dir, path)
	if info, err := os.Lstat(absolutePath); err == nil && info.IsDir() && findNonDirectoryAncestor(d.Dir, absolutePath) == "" {
		present.Mode, present.Permissions = filemode.Dir, info.Mode().Perm()
	}
	net := history.Change{Before: changes[findChainStart(changes)].Before, After: changes[len(changes)-1].After}
	if net.After == present && net.Before != present {
		d.Revert = append(d.Revert, restore.Change{Path: path, Status: net.GetStatus(), Before: net.Before.FileVersion, After: present.FileVersion})
	}
}

// retainOccupiedDirectories drops the removal of each directory in which something would remain. It returns the absolute
// paths that the plan removes. Revert must be sorted.
func (d *DirectoryPlan) retainOccupiedDirectories() (isRemoved map[string]bool) {
	isRemoved = map[string]bool{}
	for _, change := range slices.Backward(d.Revert) {
		path := filepath.Join(d.Dir, change.Path)
		if change.Status != restore.Added {
			continue
		} else if !isDirectoryChange(change) {
			isRemoved[path] = true
		} else if entries, err := os.ReadDir(path); err == nil {
			isRemoved[path] = !slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return !isRemoved[filepath.Join(path, entry.Name())] })
		}
	}
	d.Revert = slices.DeleteFunc(d.Revert, func(change restore.Change) bool {
		return change.Status == restore.Added && !isRemoved[filepath.Join(d.Dir, change.Path)]
	})
	return isRemoved
}

// revertDirectories removes and creates the directories of changes, which are sorted, calls writeFiles, and then sets the
// directories' permissions, which may not allow writing.
func revertDirectories(dir string, changes []restore.Change, writeFiles func() error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	var errs []error
	forEach := func(items func(func(int, restore.Change) bool), statuses []restore.Status, action func(string, restore.Change) error) {
		for _, change := range items {
			if slices.Contains(statuses, change.Status) {
				errs = append(errs, action(strings.TrimSuffix(change.Path, "/"), change))
			}
		}
	}
	forEach(slices.Backward(changes), []restore.Status{restore.Added}, func(name string, _ restore.Change) error {
		if err := root.Remove(name); !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTEMPTY) {
			return err
		}
		return nil
	})
	forEach(slices.All(changes), []restore.Status{restore.Deleted}, func(name string, _ restore.Change) error {
		return errors.Join(root.MkdirAll(filepath.Dir(name), 0o777), root.Mkdir(name, 0o700))
	})
	errs = append(errs, writeFiles())
	forEach(slices.Backward(changes), []restore.Status{restore.Deleted, restore.Modified}, func(name string, change restore.Change) error {
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		return root.Chmod(name, info.Mode()&fs.ModeSetgid|change.Before.Permissions)
	})
	return errors.Join(errs...)
}
