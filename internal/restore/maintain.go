package restore

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

const (
	// A store is compacted when it has more loose objects or packs than this, or has had garbage for maxGarbageAge.
	maxLooseObjects, maxPacks = 4000, 50
	maxGarbageAge             = time.Hour
	// A compaction that takes longer than slowCompaction is followed by a pause of compactionPauseFactor times its duration.
	slowCompaction, compactionPauseFactor = time.Second, 10
	// borrowedQuotaDivisor limits the share of the quota that a copy of borrowed objects can take.
	borrowedQuotaDivisor = 2
)

// Maintenance is the state of a directory's stores after Maintain.
type Maintenance struct {
	// DependsOnRepository is true if a copy of the borrowed objects would take too much of the quota.
	DependsOnRepository bool
	// IsPostponed is true if a compaction is due, so Maintain should be called again soon.
	IsPostponed bool
}

// storeState is what a Snapshotter remembers of a store between calls of Maintain.
type storeState struct {
	// mu guards the other fields. The store's flock does not: it orders no memory accesses, and its directory can be replaced.
	mu         sync.Mutex
	isVerified bool
	// uncopiedAlternates is the stat of the alternates file when its objects could not all be copied under uncopiedQuota.
	uncopiedAlternates git.FileStat
	uncopiedQuota      int64
	isOverQuota        bool
	nextCompaction     time.Time
}

// Maintain does the background work of the directory's stores. It migrates old points, removes what a power failure
// has corrupted, copies borrowed objects, and frees the disk space of deleted points.
func (f *Snapshotter) Maintain(ctx context.Context, quota int64) (result Maintenance, err error) {
	roots, err := f.openRoots(ctx)
	if err != nil {
		return result, err
	}
	isDone := map[string]bool{}
	for _, r := range roots {
		if store := r.store; !isDone[store.gitDir] {
			isDone[store.gitDir] = true
			err = errors.Join(err, withDirectoryLock(ctx, store.gitDir, true, func() error { return f.maintainStore(ctx, store, quota, &result) }))
		}
	}
	return result, errors.Join(err, f.verifyBorrowedBlobs(ctx))
}

// maintainStore requires the lock of the store's directory.
func (f *Snapshotter) maintainStore(ctx context.Context, s *store, quota int64, result *Maintenance) error {
	loaded, _ := f.storeStates.LoadOrStore(s.gitDir, &storeState{})
	state := loaded.(*storeState)
	state.mu.Lock()
	defer state.mu.Unlock()
	if isRemoved, err := s.removeIfEmpty(ctx); isRemoved || err != nil {
		return err
	}
	if !state.isVerified {
		if err := f.repairStore(ctx, s, false); err != nil {
			return err
		}
	}
	err := s.copyBorrowedObjects(ctx, quota, state)
	result.DependsOnRepository = result.DependsOnRepository || state.isOverQuota
	if err == nil && s.needsCompaction(quota) {
		if startTime := time.Now(); startTime.Before(state.nextCompaction) {
			result.IsPostponed = true
		} else if err = s.compact(ctx); time.Since(startTime) > slowCompaction {
			state.nextCompaction = time.Now().Add(compactionPauseFactor * time.Since(startTime))
		}
	}
	state.isVerified = err == nil // corruption may be the cause of an error
	return err
}

func (s *store) removeIfEmpty(ctx context.Context) (isRemoved bool, err error) {
	if refs, err := s.listRefs(""); err != nil || len(refs) > 0 {
		return false, err
	}
	err = s.withWritersExcluded(ctx, func() error {
		refs, err := s.listRefs("")
		if isRemoved = err == nil && len(refs) == 0; !isRemoved {
			return err
		}
		return os.RemoveAll(s.gitDir)
	})
	return isRemoved, err
}

// readAllPoints returns the points of refs, and fails unless it can read them all.
func (s *store) readAllPoints(ctx context.Context, refs []string) (points []Point, err error) {
	reader := s.newObjectReader(ctx)
	defer reader.close()
	for _, ref := range refs {
		point, err := readPoint(reader, getRefID(ref))
		if err != nil {
			return nil, err
		}
		points = append(points, point)
	}
	return points, nil
}

// writePack copies objects into new packs, which git flushes to disk, and returns the packs' paths without an extension.
func (s *store) writePack(ctx context.Context, objects objectList, options ...string) (packs []string, err error) {
	if len(objects) == 0 {
		return nil, nil
	}
	prefix := s.getPath("objects/pack/pack")
	output, err := s.Run(ctx, strings.Join(objects, "\n")+"\n", slices.Concat([]string{"pack-objects", "--quiet", "--delta-base-offset"}, options, []string{prefix})...)
	for checksum := range strings.FieldsSeq(output) {
		packs = append(packs, prefix+"-"+checksum)
	}
	return packs, err
}

// copyBorrowedObjects makes the store independent of the user's repository.
func (s *store) copyBorrowedObjects(ctx context.Context, quota int64, state *storeState) error {
	path := s.getPath(alternatesFile)
	alternates := git.StatFile(path)
	if alternates == (git.FileStat{}) {
		state.isOverQuota = false
		return nil
	} else if alternates == state.uncopiedAlternates && quota == state.uncopiedQuota {
		return nil
	}
	var refs []string
	if err := s.withWritersExcluded(ctx, func() (err error) {
		alternates = git.StatFile(path)
		refs, err = s.listRefs("")
		return err
	}); err != nil {
		return err
	}
	points, err := s.readAllPoints(ctx, refs)
	if err != nil {
		return err
	}
	objects, isComplete, err := s.listReachableObjects(ctx, points)
	if err != nil {
		return err
	}
	_, borrowed := objects.partition(s.newLocalFilter())
	sizes, err := readObjectSizes(ctx, s.Runner, "objectsize:disk", borrowed.listIDs())
	if err != nil {
		return err
	}
	var total int64
	borrowed, _ = borrowed.partition(func(id git.ObjectID) bool {
		size, found := sizes[id.String()] // a private blob may have been lost
		total += size
		return found
	})
	if state.isOverQuota = total > quota/borrowedQuotaDivisor; !state.isOverQuota {
		if _, err := s.writePack(ctx, borrowed, "--window=0"); err != nil {
			return err
		}
	}
	// Missing objects may be in a repository that was moved, or is not mounted.
	if state.isOverQuota || !isComplete {
		state.uncopiedAlternates, state.uncopiedQuota = alternates, quota
		return nil
	}
	return s.withWritersExcluded(ctx, func() error {
		if git.StatFile(path) != alternates {
			return nil
		}
		return os.Remove(path)
	})
}

// storeUsage describes the files of a store's objects.
type storeUsage struct {
	totalBytes, largestFileBytes int64
	looseCount, packCount        int
}

// diskBlockBytes is the usual unit of allocation, which dominates the size of loose objects.
const diskBlockBytes = 4096

func (s *store) measureUsage() (usage storeUsage) {
	_ = filepath.WalkDir(s.getPath("objects"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return nil //nolint:nilerr // a concurrent compaction removes directories
		}
		if info, err := entry.Info(); err == nil {
			usage.totalBytes += (info.Size() + diskBlockBytes - 1) / diskBlockBytes * diskBlockBytes
			usage.largestFileBytes = max(usage.largestFileBytes, info.Size())
		}
		if extension := filepath.Ext(path); extension == "" {
			usage.looseCount++
		} else if extension == ".pack" {
			usage.packCount++
		}
		return nil
	})
	return usage
}

func (s *store) needsCompaction(quota int64) bool {
	usage := s.measureUsage()
	marker, err := os.Stat(s.getPath(garbageMarker))
	hasGarbage := err == nil
	hasDoubled := usage.totalBytes > 2*usage.largestFileBytes+(16<<20)
	// Without garbage, packing helps only if there are loose objects.
	return usage.looseCount > maxLooseObjects || usage.packCount > maxPacks || usage.totalBytes > quota && (hasGarbage || usage.looseCount > maxLooseWrites) ||
		hasGarbage && (hasDoubled || time.Since(marker.ModTime()) > maxGarbageAge)
}

// compact replaces the store's objects with packs of those that points need. Points can be created meanwhile.
func (s *store) compact(ctx context.Context) (err error) {
	if err := os.RemoveAll(s.getPath(garbageMarker)); err != nil {
		return err
	}
	trash := s.getPath("trash")
	defer func() {
		if err != nil {
			_ = os.WriteFile(s.getPath(garbageMarker), nil, 0o600) // err is the more useful error
		}
		err = errors.Join(err, os.RemoveAll(trash))
	}()
	var packs []string
	var indexes []packIndex
	isPackedRef := map[string]bool{}
	packNewPoints := func() error {
		refs, err := s.listRefs("")
		if refs = slices.DeleteFunc(refs, func(ref string) bool { return isPackedRef[ref] }); err != nil || len(refs) == 0 {
			return err
		}
		points, err := s.readAllPoints(ctx, refs)
		if err != nil {
			return err
		}
		objects, _, err := s.listReachableObjects(ctx, points)
		if err != nil {
			return err
		}
		isLocal := s.newLocalFilter()
		objects, _ = objects.partition(func(id git.ObjectID) bool { return isLocal(id) && !isPacked(indexes, id) })
		written, err := s.writePack(ctx, objects)
		for _, pack := range written {
			index, _ := s.readPackIndex(pack) // without it, later packs repeat its objects
			packs, indexes = append(packs, pack), append(indexes, index)
		}
		for _, ref := range refs {
			isPackedRef[ref] = true
		}
		return err
	}
	// The second pass takes the points that were created during the first, so that little is left to do under the lock.
	for range 2 {
		if err := packNewPoints(); err != nil {
			return err
		}
	}
	return s.withWritersExcluded(ctx, func() error {
		if err := packNewPoints(); err != nil {
			return err
		}
		return s.moveObjectsExcept(packs, trash)
	})
}

// moveObjectsExcept moves all loose objects, temporary files and packs other than keptPacks to a new directory.
func (s *store) moveObjectsExcept(keptPacks []string, destination string) error {
	if err := errors.Join(os.RemoveAll(destination), os.Mkdir(destination, 0o700)); err != nil {
		return err
	}
	for _, directory := range []string{s.getPath("objects"), s.getPath("objects/pack")} {
		entries, err := os.ReadDir(directory)
		if err != nil {
			return err
		}
		for _, entry := range entries {
			path := filepath.Join(directory, entry.Name())
			if entry.Name() == "pack" || entry.Name() == "info" || slices.Contains(keptPacks, strings.TrimSuffix(path, filepath.Ext(path))) {
				continue
			}
			if err := os.Rename(path, filepath.Join(destination, entry.Name())); err != nil && paths.Exists(path) {
				return err
			}
		}
	}
	return nil
}
