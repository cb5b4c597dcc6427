package restore

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/paths"
)

type fileMode = filemode.FileMode

// Status is the kind of a Change.
type Status string

// The values of Status.
const (
	Added    Status = "added"
	Deleted  Status = "deleted"
	Modified Status = "modified"
)

// Change is a path that differs between two points.
type Change struct {
	// Path is relative to the comparison's Dir.
	Path   string `json:"path"`
	Status Status `json:"status"`
	// Private is true if the file is private in either point. See Entry.Private.
	Private bool `json:"private,omitempty"`
	// Unheld is true if Status is Deleted only because the later point does not hold the path, which may still exist.
	Unheld bool `json:"unheld,omitempty"`

	Before FileVersion `json:"-"`
	After  FileVersion `json:"-"`

	// isBeforeInTree is true if git can read Before from the earlier point's commit.
	isBeforeInTree bool
}

// FileVersion is the state of a path in one point. It is zero if the path is absent.
type FileVersion struct {
	Mode filemode.FileMode `json:"mode,omitempty"`
	ID   string            `json:"id,omitempty"`
	// Permissions is zero for a symbolic link, and in a point that does not record permissions.
	Permissions fs.FileMode `json:"permissions,omitempty"`
}

// Comparison is the difference between two points, in the directory that both cover. It excludes lessons files.
type Comparison struct {
	Dir      string
	From, To Point
	Changes  []Change

	// withheld are the paths of From's tree that were removed from Changes because they became private or unheld.
	withheld []string
	// lostTrees are the directories that could not be compared, because a tree object is missing or corrupt.
	lostTrees []string
}

// Compare compares two points within the snapshotter's directory. The result has no Private or Unheld change.
func (f *Snapshotter) Compare(ctx context.Context, from, to Point) (*Comparison, error) {
	c, err := f.CompareAll(ctx, from, to)
	if err != nil {
		return nil, err
	}
	c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool {
		isWithheld := change.Private || change.Unheld
		if isWithheld && change.isBeforeInTree {
			c.withheld = append(c.withheld, change.Path)
		}
		return isWithheld
	})
	return c, nil
}

// CompareAll is Compare with Private and Unheld changes. A file is never Added if from might have had it.
func (f *Snapshotter) CompareAll(ctx context.Context, from, to Point) (*Comparison, error) {
	c, err := f.compareReadable(ctx, from, to)
	if err == nil && len(c.lostTrees) > 0 {
		return nil, fmt.Errorf("compare restore points %s and %s: the tree of %q is missing or corrupt", from.ShortID(), to.ShortID(), c.lostTrees[0])
	}
	return c, err
}

// compareReadable is CompareAll, except that it skips lost trees.
func (f *Snapshotter) compareReadable(ctx context.Context, from, to Point) (*Comparison, error) {
	c := &Comparison{Dir: f.FindCommonDirectory(from, to), From: from, To: to}
	if c.Dir == "" {
		return nil, fmt.Errorf("the restore points cover %s and %s, which have no common directory in %s", from.Dir(), to.Dir(), f.dir)
	}
	d := &differ{Comparison: c, versions: [2]map[string]FileVersion{{}, {}}, names: map[string]bool{}}
	var trees [2]FileVersion
	for side, point := range []Point{from, to} {
		v, err := point.openView(ctx, c.Dir)
		if err != nil {
			return nil, err
		}
		defer v.close()
		if trees[side], err = v.findInTree(v.rootPrefix); err != nil {
			return nil, err
		}
		d.views[side] = v
	}
	// Under different defaults, equal trees can have different permissions.
	d.shouldVisitAll = from.manifestID != "" && to.manifestID != "" && d.views[0].manifest.defaults != d.views[1].manifest.defaults
	if err := errors.Join(d.compareTrees("", trees), d.compareManifests()); err != nil {
		return nil, err
	}
	return c, d.buildChanges()
}

// differ is the state of one comparison. Index 0 is the earlier point, and 1 the later.
type differ struct {
	*Comparison
	views [2]*view
	// names are the paths that may differ, and versions their entries in the trees.
	names          map[string]bool
	versions       [2]map[string]FileVersion
	shouldVisitAll bool
}

// compareTrees visits the entries that differ. prefix has a trailing slash unless it is empty.
func (d *differ) compareTrees(prefix string, trees [2]FileVersion) (err error) {
	if trees[0] == trees[1] && !d.shouldVisitAll {
		return nil
	}
	var entries [2]map[string]FileVersion
	for side, tree := range trees {
		if tree.Mode != filemode.Dir {
			continue
		}
		if entries[side], err = d.views[side].readTree(tree.ID); isObjectLost(err) {
			d.lostTrees = append(d.lostTrees, filepath.Clean(prefix))
			return nil
		} else if err != nil {
			return err
		}
	}
	for side := range entries {
		for name := range entries[side] {
			pair := [2]FileVersion{entries[0][name], entries[1][name]}
			if side == 1 && pair[0].Mode != filemode.Empty || pair[0] == pair[1] && !d.shouldVisitAll {
				continue
			}
			d.addCandidate(prefix+name, pair)
			if pair[0].Mode == filemode.Dir || pair[1].Mode == filemode.Dir {
				if err := d.compareTrees(prefix+name+"/", pair); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (d *differ) addCandidate(name string, pair [2]FileVersion) {
	for side, entry := range pair {
		if entry.Mode != filemode.Empty && entry.Mode != filemode.Dir {
			d.names[name], d.versions[side][name] = true, d.views[side].addPermissions(name, entry)
		}
	}
}

// compareManifests adds the paths whose private version or permissions differ.
func (d *differ) compareManifests() error {
	for side, v := range d.views {
		other := d.views[1-side]
		for manifestPath, version := range v.manifest.private {
			if name, found := strings.CutPrefix(manifestPath, v.manifestPrefix); found && other.findPrivate(name) != version {
				d.names[name] = true
			}
		}
		for manifestPath, permissions := range v.manifest.permissions {
			name, found := strings.CutPrefix(manifestPath, v.manifestPrefix)
			if !found || d.names[name] || other.point.manifestID == "" || other.manifest.permissions[other.manifestPrefix+name] == permissions {
				continue
			}
			// The file is the same in both trees, unless it is in a lost one.
			if entry, err := v.findInTree(v.rootPrefix + name); err == nil {
				d.addCandidate(name, [2]FileVersion{entry, entry})
			} else if !isObjectLost(err) {
				return err
			}
		}
	}
	return nil
}

func (d *differ) buildChanges() error {
	from, to, inTree := d.views[0], d.views[1], maps.Clone(d.versions[0])
	if err := errors.Join(from.convertToExact(d.versions[0]), to.convertToExact(d.versions[1])); err != nil {
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(d.names)) {
		change := Change{Path: name, Status: Modified, Before: d.versions[0][name], After: d.versions[1][name]}
		change.isBeforeInTree = change.Before.ID != "" && change.Before.ID == inTree[name].ID
		for side, version := range []*FileVersion{&change.Before, &change.After} {
			if private := d.views[side].findPrivate(name); private.ID != "" {
				*version, change.Private = private, true
			}
		}
		// A point without a manifest has no private files.
		mayLack := func(v *view) bool { return v.isUnheld(name) || change.Private && v.point.manifestID == "" }
		if change.Before.Mode == filemode.Empty {
			change.Status = Added
		} else if change.After.Mode == filemode.Empty {
			change.Status, change.Unheld = Deleted, mayLack(to)
		}
		if !d.isSameFile(change) && (change.Status != Added || !mayLack(from)) && !d.isInLiveGitDirectory(name) && !IsLessonsFile(d.Dir+"/"+name) {
			d.Changes = append(d.Changes, change)
		}
	}
	return from.ctx.Err()
}

func (d *differ) isSameFile(change Change) bool {
	before, after := change.Before, change.After
	if before.Mode != after.Mode || before.Permissions != after.Permissions && before.Permissions != 0 && after.Permissions != 0 {
		return false
	} else if len(before.ID) == len(after.ID) {
		return before.ID == after.ID
	}
	// The stores have different object formats.
	beforeContent, beforeErr := d.views[0].readObject(before.ID)
	afterContent, afterErr := d.views[1].readObject(after.ID)
	return beforeErr == nil && afterErr == nil && bytes.Equal(beforeContent, afterContent)
}

// isInLiveGitDirectory reports whether name was saved with a whole .git that the later point also has.
// Restoring part of an old .git into a newer one would corrupt it.
func (d *differ) isInLiveGitDirectory(name string) bool {
	before, _, found := strings.Cut("/"+name+"/", "/.git/")
	if !found {
		return false
	}
	gitDir, from := (before + "/.git")[1:], d.views[0]
	isNamedPart := strings.HasPrefix(from.manifest.findSavedAncestor(from.manifestPrefix+name), from.manifestPrefix+gitDir+"/")
	return !isNamedPart && d.views[1].isUnheld(gitDir)
}

// ExcludeUnrecoverable removes from c the files that are private or unheld in now, since their earlier content may be
// secret. It returns those, and the files that Compare withheld.
func (f *Snapshotter) ExcludeUnrecoverable(ctx context.Context, c *Comparison, now Point) (withheld Omissions, err error) {
	if paths.Contains(now.Dir(), c.Dir) {
		v, err := now.openView(ctx, c.Dir)
		if err != nil {
			return withheld, err
		}
		defer v.close()
		c.Changes = slices.DeleteFunc(c.Changes, func(change Change) bool {
			isHidden := v.findPrivate(change.Path).ID != "" || v.isUnheld(change.Path) && paths.Exists(filepath.Join(c.Dir, change.Path))
			if isHidden {
				c.withheld = append(c.withheld, change.Path)
			}
			return isHidden
		})
	}
	for _, path := range c.withheld {
		if !c.To.Omitted.ContainsPath(path) {
			withheld.merge(Omissions{Count: 1, Named: []Omission{{path, Withheld}}})
		}
	}
	return withheld, nil
}
