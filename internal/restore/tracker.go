package restore

import (
	"context"
	"crypto"
	"errors"
	"path/filepath"
	"strings"
	"sync"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// tracker caches the state of a directory as of its last point. It is discarded after any error.
type tracker struct {
	*settings
	*store
	location  *root
	dir, home string
	limits    Limits
	watcher   *watcher
	index     *git.Index
	root      *directoryNode
	// inode is the inode of dir. A change means that the directory was replaced.
	inode uint64
	// lastRef is the ref of the last point. While it exists, compaction keeps every object that the nodes reference.
	lastRef string
	// canBorrow is true during the first scan, which takes the IDs of unchanged files and trees from the index.
	canBorrow bool
	// borrowedEntries are those of the first scan, until verifyBorrowedBlobs has checked them.
	borrowedEntries git.Entries
	defaults        defaultPermissions
	// manifest is the content of the blob manifestID, which the last point references.
	manifest   []byte
	manifestID git.ObjectID
	// savedFiles caches the blobs of the last request with SavePaths, by path.
	savedFiles  map[string]savedFile
	credentials *credentialBlobs
	// treeBuffer is reused to encode tree objects.
	treeBuffer []byte
}

// newTracker returns a tracker that writes to the directory's store, or to a new store in scratchDir if that is set.
func (f *Snapshotter) newTracker(ctx context.Context, limits Limits, scratchDir string) (*tracker, error) {
	if err := f.validateDirectory(); err != nil {
		return nil, err
	}
	// While git locates the repository, speculatively decode a SHA-1 index at the default path.
	var preloadedIndex *git.Index
	var roots []*root
	var preload sync.WaitGroup
	defaultGitDir := filepath.Join(f.dir, ".git")
	preload.Go(func() {
		if x, err := git.DecodeIndexFile(filepath.Join(defaultGitDir, "index"), crypto.SHA1.Size()); err == nil {
			preloadedIndex = x
		}
		roots = listRoots(f.home)
	})
	settings, err := readSettings(ctx, f.dir)
	if preload.Wait(); err != nil {
		return nil, err
	}
	repo := settings.repo
	if repo.GitDir != defaultGitDir || settings.repoIDSize != crypto.SHA1.Size() {
		preloadedIndex = nil
	}
	findRoots(roots, repo.Root) // a linked worktree may have moved
	store := selectStore(f.home, roots, getMainWorktree(repo), settings.repoIDSize)
	credentials := loadCredentialBlobs(store.getPath(credentialBlobsFile))
	if scratchDir != "" {
		store = newStore(scratchDir, store.idSize)
		credentials.path = store.getPath(credentialBlobsFile)
	}
	location := newRoot(store, repo.Root, settings.isRepository())
	if err := errors.Join(store.initialize(), location.writeRecord()); err != nil {
		return nil, err
	}
	if settings.isRepository() {
		if err := store.borrowObjects(filepath.Join(repo.CommonDir, "objects")); err != nil {
			return nil, err
		}
	}
	settings.dependencies.Add(store.getPath(repairedMarker))
	return &tracker{
		settings: settings, store: store, location: location, dir: f.dir, home: f.home, limits: limits, canBorrow: true, credentials: credentials,
		watcher: newWatcher(f.watch && scratchDir == ""), index: preloadedIndex, root: &directoryNode{path: location.getPathPrefix(f.dir)},
	}, nil
}

// isValid reports whether the limits, the settings and lastRef are unchanged.
func (t *tracker) isValid(limits Limits) bool {
	return t.limits == limits && !t.dependencies.HasChanged() && t.lastRef != "" && paths.Exists(t.getPath(t.lastRef))
}

// refreshIndex rereads the index if it has changed, and marks the affected paths as pending.
func (t *tracker) refreshIndex(ctx context.Context) error {
	if !t.isRepository() {
		t.index = &git.Index{}
		return nil
	}
	path, before := filepath.Join(t.repo.GitDir, "index"), t.index
	if before != nil && before.Stable && git.StatFile(path) == before.Stat {
		return nil
	}
	var err error
	if t.index, err = git.ReadIndex(ctx, t.repo.Runner, path, t.idSize); err != nil || before == nil {
		return err
	}
	prefix := t.root.path
	t.index.Entries.FilterByPrefix(prefix).ForEachDifference(before.Entries.FilterByPrefix(prefix), func(path string) { t.root.markPathPending(path[len(prefix):]) })
	return nil
}

// writeRootTree writes and returns a root tree that contains only the directory, at its path in the worktree.
func (t *tracker) writeRootTree(writer *objectWriter) (id git.ObjectID, err error) {
	if id = t.root.id; id == "" {
		return writer.addObject(plumbing.TreeObject, nil)
	}
	names := strings.Split(t.root.path, "/")
	for i := len(names) - 2; i >= 0 && err == nil; i-- {
		id, err = writer.addObject(plumbing.TreeObject, appendEntry(nil, filemode.Dir, names[i], id))
	}
	return id, err
}

// verifyBorrowedBlobs makes the next point read each file whose blob in the index is missing or has another size.
// That happens if a file was checked out under a conversion that is no longer configured.
func (f *Snapshotter) verifyBorrowedBlobs(ctx context.Context) error {
	var t *tracker
	var entries git.Entries
	if err := f.withLock(ctx, func() error {
		if t = f.tracker; t != nil {
			entries, t.borrowedEntries = t.borrowedEntries, nil
		}
		return nil
	}); err != nil || len(entries) == 0 {
		return err
	}
	ids := make([]string, len(entries))
	for i, entry := range entries {
		ids[i] = entry.ID.String()
	}
	sizes, err := readObjectSizes(ctx, t.Runner, "objectsize", ids)
	if err != nil {
		return err
	}
	return f.withLock(ctx, func() error {
		for i, entry := range entries {
			if size, found := sizes[ids[i]]; entry.Stat.Size > 0 && (!found || uint32(size) != entry.Stat.Size) { //nolint:gosec // truncated as in git's index
				t.root.invalidateFile(entry.Path[len(t.root.path):], entry.ID)
			}
		}
		return nil
	})
}
