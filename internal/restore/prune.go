package restore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"sort"
	"strings"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// indexEntryBytes is about what a pack's index files need for one object.
const indexEntryBytes = 40

// DeletePoints deletes the refs of points. Maintain frees their disk space.
func (f *Snapshotter) DeletePoints(ctx context.Context, points []Point) (err error) {
	if len(points) == 0 {
		return nil
	}
	for _, point := range points {
		err = errors.Join(err, point.root.store.deleteRef(point.ref()))
	}
	return errors.Join(err, f.withLock(ctx, func() error {
		for _, point := range points {
			if f.lastPoints[point.Owner].ID == point.ID {
				delete(f.lastPoints, point.Owner)
			}
		}
		return nil
	}))
}

func (s *store) deleteRef(ref string) error {
	if err := os.Remove(s.getPath(ref)); errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	_ = os.Remove(filepath.Dir(s.getPath(ref))) // succeeds only if the owner has no other ref
	// The marker's modification time is that of the first deletion.
	if !paths.Exists(s.getPath(garbageMarker)) {
		_ = os.WriteFile(s.getPath(garbageMarker), nil, 0o600) // on a full disk, the deletion still counts
	}
	return nil
}

// objectList is the output of `git rev-list --objects`: on each line an ID, and a path that guides delta compression.
type objectList []string

func (l objectList) listIDs() []string {
	ids := make([]string, len(l))
	for i, line := range l {
		ids[i], _, _ = strings.Cut(line, " ")
	}
	return ids
}

// partition returns the objects that isMatch accepts, and the others.
func (l objectList) partition(isMatch func(git.ObjectID) bool) (matching, others objectList) {
	for i, id := range l.listIDs() {
		if isMatch(git.ParseObjectID(id)) {
			matching = append(matching, l[i])
		} else {
			others = append(others, l[i])
		}
	}
	return matching, others
}

// listReachableObjects returns the objects of points, with their private blobs. isComplete is false if any is missing.
func (s *store) listReachableObjects(ctx context.Context, points []Point) (objects objectList, isComplete bool, err error) {
	reader := s.newObjectReader(ctx)
	defer reader.close()
	var commits strings.Builder
	blobs, privateObjects := map[string]bool{"": true}, objectList(nil)
	for _, point := range points {
		commits.WriteString(point.ID + "\n")
		if blobs[point.manifestID] {
			continue
		}
		m, err := point.readManifest(reader)
		if err != nil {
			return nil, false, err
		}
		blobs[point.manifestID], privateObjects = true, append(privateObjects, point.manifestID+" manifest")
		for path, version := range m.private {
			if !blobs[version.ID] {
				blobs[version.ID], privateObjects = true, append(privateObjects, version.ID+" "+strings.ReplaceAll(path, "\n", ""))
			}
		}
	}
	output, err := s.Run(ctx, commits.String(), "rev-list", "--objects", "--missing=print", "--stdin")
	isComplete = true
	for line := range strings.Lines(output) {
		if line[0] == '?' {
			isComplete = false
		} else if !blobs[line[:2*s.idSize]] {
			objects = append(objects, strings.TrimSuffix(line, "\n"))
		}
	}
	return append(objects, privateObjects...), isComplete, err
}

// newLocalFilter returns a function that reports whether the store itself had an object at the time of this call.
func (s *store) newLocalFilter() func(git.ObjectID) bool {
	loose := map[git.ObjectID]bool{}
	forEachLooseObject(s.getPath("objects"), func(id git.ObjectID, _ string, _ fs.DirEntry) { loose[id] = true })
	packs := s.readPackIndexes()
	return func(id git.ObjectID) bool { return loose[id] || isPacked(packs, id) }
}

func forEachLooseObject(objectDirectory string, visit func(id git.ObjectID, path string, entry fs.DirEntry)) {
	directories, _ := os.ReadDir(objectDirectory) // an unreadable directory has no usable objects
	for _, directory := range directories {
		if len(directory.Name()) != 2 {
			continue
		}
		entries, _ := os.ReadDir(filepath.Join(objectDirectory, directory.Name()))
		for _, entry := range entries {
			if id := git.ParseObjectID(directory.Name() + entry.Name()); id != "" {
				visit(id, filepath.Join(objectDirectory, directory.Name(), entry.Name()), entry)
			}
		}
	}
}

func (s *store) measureObjects(ctx context.Context, objects objectList) (total int64, err error) {
	sizes, err := readObjectSizes(ctx, s.Runner, "objectsize:disk", objects.listIDs())
	for _, size := range sizes {
		total += size + indexEntryBytes
	}
	return total, err
}

// MeasureDiskUsage returns the bytes that the objects of points take in their stores. Borrowed objects take none.
func MeasureDiskUsage(ctx context.Context, points []Point) (total int64, err error) {
	groups := map[string][]Point{}
	for _, point := range points {
		groups[point.root.store.gitDir] = append(groups[point.root.store.gitDir], point)
	}
	for _, group := range groups {
		store := group[0].root.store
		objects, _, err := store.listReachableObjects(ctx, group)
		if err != nil {
			return 0, err
		}
		local, _ := objects.partition(store.newLocalFilter())
		size, err := store.measureObjects(ctx, local)
		if err != nil {
			return 0, err
		}
		total += size
	}
	return total, nil
}

// CountPointsOverQuota returns how many leading points of optional must be deleted for the rest and required to fit in quota, and the
// remaining size. That size exceeds quota if required alone does. While the stores fit in quota, it is their whole size.
func CountPointsOverQuota(ctx context.Context, optional, required []Point, quota int64) (drop int, size int64, err error) {
	isCounted := map[string]bool{}
	for _, point := range slices.Concat(optional, required) {
		if store := point.root.store; !isCounted[store.gitDir] {
			isCounted[store.gitDir], size = true, size+store.measureUsage().totalBytes
		}
	}
	if size <= quota {
		return 0, size, nil
	}
	sizeWithout := func(dropped int) int64 {
		size, operationErr := MeasureDiskUsage(ctx, slices.Concat(optional[dropped:], required))
		err = errors.Join(err, operationErr)
		return size
	}
	if size = sizeWithout(0); size > quota {
		drop = sort.Search(len(optional), func(dropped int) bool { return sizeWithout(dropped) <= quota })
		size = sizeWithout(drop)
	}
	if err != nil {
		return 0, 0, err
	}
	return drop, size, nil
}
