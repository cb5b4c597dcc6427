package restore

import (
	"crypto"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// root is a worktree's top-level directory or a plain directory, and the store that has points of it. Its points are
// found by its path, so they do not depend on its .git.
type root struct {
	store *store
	// key is hashPath(path). path is empty if the root's record is corrupt.
	key, path string
	// identity is the result of readDirectoryIdentity, which is the same after a move.
	identity     string
	isRepository bool
}

func newRoot(store *store, path string, isRepository bool) *root {
	return &root{store: store, key: hashPath(path), path: path, identity: readDirectoryIdentity(path), isRepository: isRepository}
}

// getPathPrefix returns dir relative to the root, with a trailing slash unless it is empty.
func (r *root) getPathPrefix(dir string) string {
	return strings.TrimPrefix(dir+"/", strings.TrimSuffix(r.path, "/")+"/")
}

func (r *root) writeRecord() error {
	return r.store.ensureFile(filepath.Join(rootDirectory, r.key), fmt.Sprintf("%s\n%t\n%s\n", r.identity, r.isRepository, r.path))
}

// listRoots returns the roots of all stores.
func listRoots(home string) (roots []*root) {
	entries, _ := os.ReadDir(getPointsDirectory(home)) // the directory may not exist yet
	for _, entry := range entries {
		for _, idSize := range []int{crypto.SHA1.Size(), crypto.SHA256.Size()} {
			if strings.HasSuffix(entry.Name(), getStoreSuffix(idSize)) {
				roots = append(roots, newStore(filepath.Join(getPointsDirectory(home), entry.Name()), idSize).listRoots()...)
			}
		}
	}
	return roots
}

func getStoreSuffix(idSize int) string { return "-" + getObjectFormat(idSize) + ".git" }

func (s *store) listRoots() (roots []*root) {
	entries, _ := os.ReadDir(s.getPath(refDirectory)) // the store may have just been removed
	for _, entry := range entries {
		r := &root{store: s, key: entry.Name()}
		record := strings.TrimSuffix(git.ReadFile(s.getPath(rootDirectory, r.key), 0), "\n")
		if fields := strings.SplitN(record, "\n", 3); len(fields) == 3 && hashPath(fields[2]) == r.key {
			r.identity, r.path = fields[0], fields[2]
			r.isRepository, _ = strconv.ParseBool(fields[1])
		}
		roots = append(roots, r)
	}
	return roots
}

// findRoots returns those of roots that are at path. It first reassigns any that was moved there.
func findRoots(roots []*root, path string) (found []*root) {
	key, identity := hashPath(path), readDirectoryIdentity(path)
	for _, r := range roots {
		// A bind mount has the same identity at both paths.
		if r.key != key && identity != "" && r.identity == identity && readDirectoryIdentity(r.path) != identity {
			_ = r.moveTo(path) // the next call tries again
		}
		if r.key == key {
			r.path = path
			found = append(found, r)
		}
	}
	return found
}

func (r *root) moveTo(path string) error {
	moved := newRoot(r.store, path, r.isRepository)
	refs, err := r.store.listRefs(r.key)
	if err = errors.Join(err, moved.writeRecord()); err != nil {
		return err
	}
	// Each ref is written before the old one is removed, so that a concurrent compaction sees it.
	for _, ref := range refs {
		if err := r.store.writeRef(strings.Replace(ref, r.key, moved.key, 1), getRefID(ref)); err != nil {
			return err
		}
	}
	err = errors.Join(os.RemoveAll(r.store.getPath(refDirectory, r.key)), os.Remove(r.store.getPath(rootDirectory, r.key)))
	if objects := filepath.Join(path, ".git", "objects"); paths.Exists(r.store.getPath(alternatesFile)) && paths.Exists(objects) {
		err = errors.Join(err, r.store.borrowObjects(objects))
	}
	*r = *moved
	return err
}

// getMainWorktree returns the directory after which the store of repo is named.
func getMainWorktree(repo *git.Repository) string {
	switch {
	case repo.GitDir == repo.CommonDir:
		return repo.Root
	case filepath.Base(repo.CommonDir) == ".git":
		return filepath.Dir(repo.CommonDir)
	}
	return repo.CommonDir
}

// selectStore returns the store for new points of mainWorktree and its linked worktrees, which may not exist.
// idSize is zero for a plain directory, which can use either object format.
func selectStore(home string, roots []*root, mainWorktree string, idSize int) *store {
	found := findRoots(roots, mainWorktree)
	if i := slices.IndexFunc(found, func(r *root) bool { return idSize == 0 || r.store.idSize == idSize }); i >= 0 {
		return found[i].store
	}
	idSize = max(idSize, crypto.SHA1.Size())
	return newStore(filepath.Join(getPointsDirectory(home), hashPath(mainWorktree)+getStoreSuffix(idSize)), idSize)
}
