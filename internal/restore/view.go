package restore

import (
	"cmp"
	"context"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/paths"
)

// view reads the files of a point under one directory. Its paths are relative to that directory. It must be closed.
type view struct {
	*objectReader
	point    Point
	manifest *manifest
	// rootPrefix and manifestPrefix are the directory relative to the point's root and to its directory.
	// Each has a trailing slash unless it is empty.
	rootPrefix, manifestPrefix string
	// trees caches the trees that findInTree has read, by ID.
	trees map[string]map[string]FileVersion
}

func (p Point) openView(ctx context.Context, dir string) (v *view, err error) {
	if p.root == nil {
		return nil, fmt.Errorf("restore point %q was not read from a store: use FindPoint", p.ID)
	} else if !paths.Contains(p.Dir(), dir) {
		return nil, fmt.Errorf("restore point %s covers %s, which does not contain %s", p.ShortID(), p.Dir(), dir)
	}
	v = &view{objectReader: p.root.store.newObjectReader(ctx), point: p, rootPrefix: p.root.getPathPrefix(dir), trees: map[string]map[string]FileVersion{}}
	v.manifestPrefix = v.rootPrefix[len(p.Directory):]
	if v.manifest, err = p.readManifest(v.objectReader); err != nil {
		v.close()
		return nil, err
	}
	return v, nil
}

// findInTree returns the tree's entry for a path relative to the point's root, or zero.
func (v *view) findInTree(rootPath string) (entry FileVersion, err error) {
	entry = FileVersion{Mode: filemode.Dir, ID: v.point.Tree}
	for name := range strings.FieldsFuncSeq(rootPath, func(r rune) bool { return r == '/' }) {
		if entry.Mode != filemode.Dir {
			return FileVersion{}, nil
		}
		entries, found := v.trees[entry.ID]
		if !found {
			if entries, err = v.readTree(entry.ID); err != nil {
				return FileVersion{}, err
			}
			v.trees[entry.ID] = entries
		}
		entry = entries[name]
	}
	return entry, nil
}

// addPermissions completes an entry of the tree.
func (v *view) addPermissions(name string, entry FileVersion) FileVersion {
	if entry.Mode != filemode.Empty {
		entry.Permissions = cmp.Or(v.manifest.permissions[v.manifestPrefix+name], v.manifest.defaults.find(entry.Mode))
	}
	return entry
}

// findPrivate returns the private file at name, or zero.
func (v *view) findPrivate(name string) FileVersion { return v.manifest.private[v.manifestPrefix+name] }

func (v *view) isUnheld(name string) bool { return v.manifest.isUnheld(v.manifestPrefix + name) }

// findDirectory reports whether the directory name existed. permissions is zero if the point does not record them.
func (v *view) findDirectory(name string) (permissions fs.FileMode, found bool, err error) {
	if directory, found := v.manifest.directories[v.manifestPrefix+name]; found {
		return directory.permissions, true, nil
	}
	entry, err := v.findInTree(v.rootPrefix + name)
	return v.manifest.defaults.find(filemode.Dir), entry.Mode == filemode.Dir || entry.Mode == filemode.Submodule || v.manifest.unheld[v.manifestPrefix+name].IsDirectory, err
}

// listVersions returns the files at or under each of names, without submodules. "." is the whole directory.
func (v *view) listVersions(names []string, includePrivate bool) (map[string]FileVersion, error) {
	versions, isRequested := map[string]FileVersion{}, map[string]bool{}
	var visit func(name string, entry FileVersion) error
	visit = func(name string, entry FileVersion) error {
		if entry.Mode != filemode.Dir {
			if entry.Mode != filemode.Empty && entry.Mode != filemode.Submodule {
				versions[name] = v.addPermissions(name, entry)
			}
			return nil
		}
		entries, err := v.readTree(entry.ID)
		for childName, child := range entries {
			if err := visit(path.Join(name, childName), child); err != nil {
				return err
			}
		}
		return err
	}
	for _, name := range names {
		name = path.Clean(name)
		isRequested[name] = true
		entry, err := v.findInTree(path.Clean("/" + v.rootPrefix + name))
		if err == nil && !strings.HasPrefix(name+"/", "../") {
			err = visit(name, entry)
		}
		if err != nil {
			return nil, err
		}
	}
	for manifestPath, version := range v.manifest.private {
		if name, found := strings.CutPrefix(manifestPath, v.manifestPrefix); found && includePrivate {
			for _, ancestor := range paths.ListAncestors(name) {
				if isRequested[ancestor] {
					versions[name] = version
				}
			}
		}
	}
	return versions, v.convertToExact(versions)
}
