package restore

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
)

// getRegistryLinkPath returns the path of the symbolic link that registers the directory, so that its manual points can expire.
func (f *Snapshotter) getRegistryLinkPath() string {
	return filepath.Join(getPointsDirectory(f.home), hashPath(f.dir)+".folder")
}

// RegisterDirectory registers the directory as having manual points.
func (f *Snapshotter) RegisterDirectory() error {
	if err := os.MkdirAll(filepath.Dir(f.getRegistryLinkPath()), 0o700); err != nil {
		return err
	}
	if err := os.Symlink(f.dir, f.getRegistryLinkPath()); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}

// UnregisterDirectory removes the directory from the registry.
func (f *Snapshotter) UnregisterDirectory() { _ = os.Remove(f.getRegistryLinkPath()) } // the link may not exist

// ListRegisteredDirectories lists the registered directories.
func ListRegisteredDirectories(home string) (dirs []string) {
	entries, _ := os.ReadDir(getPointsDirectory(home)) // the directory may not exist yet
	for _, entry := range entries {
		if dir, err := os.Readlink(filepath.Join(getPointsDirectory(home), entry.Name())); err == nil {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}
