package restore

import (
	"bytes"
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"time"

	"wardcouncil.io/ward/internal/git"
)

// writebackMargin exceeds the time for which the kernel keeps a written file only in memory.
const writebackMargin = 10 * time.Minute

// Repairs counts what a Snapshotter has changed without a request.
type Repairs struct {
	// MigratedPoints were moved from a repository's refs/ward, or from a private repository in the first format.
	MigratedPoints int
	// CorruptPoints and CorruptObjects were removed. A pack counts as one object.
	CorruptPoints, CorruptObjects int
}

// TakeRepairs returns the counts since its last call.
func (f *Snapshotter) TakeRepairs() (repairs Repairs) {
	f.repairsMu.Lock()
	defer f.repairsMu.Unlock()
	repairs, f.repairs = f.repairs, Repairs{}
	return repairs
}

func (f *Snapshotter) addRepairs(more Repairs) {
	f.repairsMu.Lock()
	defer f.repairsMu.Unlock()
	f.repairs.MigratedPoints += more.MigratedPoints
	f.repairs.CorruptPoints += more.CorruptPoints
	f.repairs.CorruptObjects += more.CorruptObjects
}

// repairStore removes corrupt objects, rewrites corrupt refs, and deletes the points whose commit or manifest is lost.
// Unless verifyAll is true, it skips the files that were on disk at the last check. It requires the store's lock.
func (f *Snapshotter) repairStore(ctx context.Context, s *store, verifyAll bool) error {
	var since time.Time
	if marker, err := os.Stat(s.getPath(verifiedMarker)); err == nil && !verifyAll && marker.ModTime().Before(time.Now()) {
		since = marker.ModTime().Add(-writebackMargin)
	}
	if err := s.initialize(); err != nil {
		return err
	}
	findCorrupt := func() []string {
		return append(findCorruptLooseObjects(ctx, s.getPath("objects"), since), s.findCorruptPacks(ctx, since)...)
	}
	var repairs Repairs
	defer func() { f.addRepairs(repairs) }()
	if len(findCorrupt()) > 0 {
		// The second search excludes objects that a new point has just rewritten.
		if err := s.withWritersExcluded(ctx, func() (err error) {
			for _, path := range findCorrupt() {
				repairs.CorruptObjects++
				err = errors.Join(err, os.RemoveAll(path+".idx"), os.RemoveAll(path+".pack"), os.RemoveAll(path+".rev"), os.RemoveAll(path))
			}
			return errors.Join(err, s.replaceFile(repairedMarker, ""))
		}); err != nil {
			return err
		}
	}
	refs, err := s.listRefs("")
	reader := s.newObjectReader(ctx)
	defer reader.close()
	isReadable := map[string]bool{"": true}
	for _, ref := range refs {
		id := getRefID(ref)
		point, readErr := readPoint(reader, id)
		if readErr == nil && !isReadable[point.manifestID] {
			readErr = reader.copyObject(io.Discard, point.manifestID)
			isReadable[point.manifestID] = readErr == nil
		}
		if errors.Is(readErr, errObjectMissing) {
			repairs.CorruptPoints++
			readErr = s.deleteRef(ref)
		} else if content, err := os.ReadFile(s.getPath(ref)); err == nil && string(content) != id+"\n" {
			readErr = errors.Join(readErr, s.writeRef(ref, id))
		}
		if err = errors.Join(err, readErr); ctx.Err() != nil {
			return ctx.Err()
		}
	}
	if err != nil {
		return err
	}
	return s.replaceFile(verifiedMarker, "")
}

// findCorruptLooseObjects returns the paths of those that were modified after since, can be read, and are not their object.
func findCorruptLooseObjects(ctx context.Context, objectDirectory string, since time.Time) (corrupt []string) {
	forEachLooseObject(objectDirectory, func(id git.ObjectID, path string, entry fs.DirEntry) {
		if info, err := entry.Info(); err != nil || info.ModTime().Before(since) || ctx.Err() != nil {
			return
		}
		if file, err := os.Open(path); err == nil {
			if !verifyLooseObject(file, id) {
				corrupt = append(corrupt, path)
			}
			_ = file.Close()
		}
	})
	return corrupt
}

// findCorruptPacks returns paths without an extension.
func (s *store) findCorruptPacks(ctx context.Context, since time.Time) (corrupt []string) {
	for _, pack := range s.listPacks() {
		if ctx.Err() == nil && (s.hasWrongChecksum(pack+".idx", since) || s.hasWrongChecksum(pack+".pack", since)) {
			corrupt = append(corrupt, pack)
		}
	}
	return corrupt
}

// hasWrongChecksum reports whether a file is missing, or was modified after since and does not end with its checksum.
func (s *store) hasWrongChecksum(path string, since time.Time) bool {
	file, err := os.Open(path)
	if err != nil {
		return errors.Is(err, fs.ErrNotExist)
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil || info.ModTime().Before(since) {
		return false
	}
	hasher := git.NewHasher(s.idSize)
	_, copyErr := io.CopyN(hasher, file, info.Size()-int64(s.idSize))
	trailer, readErr := io.ReadAll(file)
	return copyErr == nil && readErr == nil && !bytes.Equal(hasher.Sum(nil), trailer)
}
