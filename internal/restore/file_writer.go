package restore

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"
	"golang.org/x/sys/unix"

	"wardcouncil.io/ward/internal/paths"
)

// maxWriteErrors limits the errors that one call reports.
const maxWriteErrors = 10

// RevertChanges gives each path under dir its Before version, from the point's store. If that is zero, it deletes the
// file, and the directories that this leaves empty and the point lacks. Each file is replaced atomically, and never
// through a symbolic link. A path that fails does not stop the others.
func (p Point) RevertChanges(ctx context.Context, dir string, changes []Change) error {
	v, err := p.openView(ctx, dir)
	if err != nil {
		return err
	}
	defer v.close()
	versions := map[string]FileVersion{}
	for _, change := range changes {
		versions[change.Path] = change.Before
	}
	return v.writeVersions(dir, versions)
}

// fileWriter writes a view's files under a directory. os.Root is not enough: it follows links that stay inside the root.
type fileWriter struct {
	*view
	rootFD int
	// createdDirectories get their permissions last, since those may not allow writing.
	createdDirectories map[string]fs.FileMode
}

func (v *view) writeVersions(dir string, versions map[string]FileVersion) error {
	root, err := os.Open(dir)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	w := &fileWriter{view: v, rootFD: int(root.Fd()), createdDirectories: map[string]fs.FileMode{}}
	var errs []error
	record := func(operation, name string, err error) {
		if err != nil && len(errs) < maxWriteErrors {
			errs = append(errs, fmt.Errorf("%s %q: %w", operation, filepath.Join(dir, name), err))
		}
	}
	names := slices.Sorted(maps.Keys(versions))
	// Deletions come first, because a file may take the place of a directory.
	for _, name := range names {
		if versions[name].Mode == filemode.Empty && v.ctx.Err() == nil {
			record("delete", name, w.deleteFile(name))
		}
	}
	for _, name := range names {
		if versions[name].Mode != filemode.Empty && v.ctx.Err() == nil {
			record("write", name, w.withParent(name, true, func(parentFD int, base string) error { return w.writeFile(parentFD, base, versions[name]) }))
		}
	}
	for _, name := range w.listEmptyDirectories() {
		record("create", name, w.withParent(name+"/.", true, func(int, string) error { return nil }))
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(w.createdDirectories))) {
		record("chmod", name, w.withParent(name+"/.", false, func(fd int, _ string) error { return setDirectoryPermissions(fd, w.createdDirectories[name]) }))
	}
	return errors.Join(append(errs, v.ctx.Err())...)
}

// listEmptyDirectories returns the point's empty directories under those that were created. Git needs some in a .git.
func (w *fileWriter) listEmptyDirectories() (names []string) {
	wasCreated := func(name string) bool { _, found := w.createdDirectories[name]; return found }
	for manifestPath, directory := range w.manifest.directories {
		if name, found := strings.CutPrefix(manifestPath, w.manifestPrefix); found && directory.isEmpty && slices.ContainsFunc(paths.ListAncestors(name), wasCreated) {
			names = append(names, name)
		}
	}
	return names
}

func setDirectoryPermissions(fd int, permissions fs.FileMode) error {
	var stat unix.Stat_t
	if err := unix.Fstat(fd, &stat); err != nil || permissions == 0 {
		return err
	}
	return unix.Fchmod(fd, uint32(stat.Mode)&unix.S_ISGID|uint32(permissions)) //nolint:unconvert // Mode has 16 bits on macOS
}

// withParent calls action with the open parent directory of name, and the last component of name.
func (w *fileWriter) withParent(name string, shouldCreate bool, action func(parentFD int, base string) error) error {
	components := strings.Split(name, "/")
	if !filepath.IsLocal(name) || slices.Contains(components, "..") {
		return errors.New("the path is not inside the directory")
	}
	fd := w.rootFD
	for i, component := range components[:len(components)-1] {
		const flags = unix.O_RDONLY | unix.O_DIRECTORY | unix.O_NOFOLLOW | unix.O_CLOEXEC
		child, err := unix.Openat(fd, component, flags, 0)
		if errors.Is(err, unix.ENOENT) && shouldCreate {
			if err = w.createDirectory(fd, strings.Join(components[:i+1], "/")); err == nil {
				child, err = unix.Openat(fd, component, flags, 0)
			}
		}
		if err != nil {
			return fmt.Errorf("open directory %q: %w", component, err)
		}
		defer func() { _ = unix.Close(child) }()
		fd = child
	}
	return action(fd, components[len(components)-1])
}

func (w *fileWriter) createDirectory(parentFD int, name string) error {
	permissions, _, err := w.findDirectory(name)
	if err != nil && !isObjectLost(err) {
		return err
	}
	initial := uint32(0o700)
	if permissions == 0 {
		initial = 0o777
	}
	if err = unix.Mkdirat(parentFD, path.Base(name), initial); err == nil {
		w.createdDirectories[name] = permissions
	}
	return err
}

func (w *fileWriter) deleteFile(name string) error {
	unlink := func(name string, flags int) error {
		return w.withParent(name, false, func(parentFD int, base string) error { return unix.Unlinkat(parentFD, base, flags) })
	}
	if err := unlink(name, 0); err != nil && !errors.Is(err, unix.ENOENT) {
		return err
	}
	for parent := path.Dir(name); parent != "."; parent = path.Dir(parent) {
		if _, found, err := w.findDirectory(parent); err != nil || found || unlink(parent, unix.AT_REMOVEDIR) != nil {
			return err
		}
	}
	return nil
}

func (w *fileWriter) writeFile(parentFD int, name string, version FileVersion) (err error) {
	temporaryName := ".ward-" + rand.Text()
	switch version.Mode {
	case filemode.Symlink:
		var target []byte
		if target, err = w.readObject(version.ID); err == nil {
			err = unix.Symlinkat(string(target), parentFD, temporaryName)
		}
	case filemode.Submodule:
		return errors.New("the path is a submodule")
	default:
		if version.Permissions == 0 {
			version.Permissions = derivePermissions(parentFD, name, version.Mode)
		}
		err = w.createRegularFile(parentFD, temporaryName, version)
	}
	if err == nil {
		if err = unix.Renameat(parentFD, temporaryName, parentFD, name); errors.Is(err, unix.EISDIR) && unix.Unlinkat(parentFD, name, unix.AT_REMOVEDIR) == nil {
			err = unix.Renameat(parentFD, temporaryName, parentFD, name)
		}
	}
	if err != nil {
		_ = unix.Unlinkat(parentFD, temporaryName, 0) // it may not exist
	}
	return err
}

// createRegularFile applies the umask if version has no permissions.
func (w *fileWriter) createRegularFile(parentFD int, name string, version FileVersion) error {
	initial := uint32(0o600)
	if version.Permissions == 0 {
		initial = 0o666 | uint32(version.Mode)&0o111
	}
	fd, err := unix.Openat(parentFD, name, unix.O_WRONLY|unix.O_CREAT|unix.O_EXCL|unix.O_CLOEXEC, initial)
	if err != nil {
		return err
	}
	file := os.NewFile(uintptr(fd), name) //nolint:gosec // a descriptor
	if err = w.copyObject(file, version.ID); err == nil && version.Permissions != 0 {
		err = file.Chmod(version.Permissions)
	}
	return errors.Join(err, file.Close())
}

// derivePermissions returns those of the existing file with the executable bits of mode, or zero if there is no file.
func derivePermissions(parentFD int, name string, mode fileMode) fs.FileMode {
	var stat unix.Stat_t
	if unix.Fstatat(parentFD, name, &stat, unix.AT_SYMLINK_NOFOLLOW) != nil || stat.Mode&unix.S_IFMT != unix.S_IFREG {
		return 0
	}
	switch present := getPermissions(&stat); mode {
	case getFileMode(&stat):
		return present
	case filemode.Executable:
		return present | present&0o444>>2
	default:
		return present &^ 0o111
	}
}
