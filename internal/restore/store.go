package restore

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/gofrs/flock"
	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// Paths in a store.
const (
	refDirectory   = "refs/points"
	rootDirectory  = "roots"
	alternatesFile = "objects/info/alternates"
	// garbageMarker exists from the deletion of a point until the next compaction.
	garbageMarker = "has-garbage"
	// verifiedMarker is modified by each check for corrupt objects, and repairedMarker by each that removes one.
	verifiedMarker, repairedMarker = "verified", "repaired"
)

const lockRetryInterval = 2 * time.Millisecond

// storeConfig stops `git gc` from packing refs, which Ward reads as files, and from pruning private blobs, which git
// cannot reach. The pack settings bound the CPU and memory of background work.
const storeConfig = `[core]
	repositoryformatversion = 1
	bare = true
	bigFileThreshold = 8m
[extensions]
	objectFormat = %s
	preciousObjects = true
[gc]
	auto = 0
	packRefs = false
[pack]
	threads = 1
	windowMemory = 32m
	compression = 1
`

// store is a bare git repository that holds the points of one repository's worktrees, or of one plain directory.
type store struct {
	git.Runner
	gitDir string
	idSize int
}

func newStore(gitDir string, idSize int) *store {
	return &store{Runner: git.Runner{Dir: gitDir, Env: []string{"GIT_DIR=" + gitDir}}, gitDir: gitDir, idSize: idSize}
}

func getPointsDirectory(home string) string { return filepath.Join(home, "points") }

// hashPath returns the name of a directory in file names and refs.
func hashPath(path string) string {
	sum := sha256.Sum256([]byte(path))
	return fmt.Sprintf("%x", sum[:12])
}

func getObjectFormat(idSize int) string {
	if idSize == sha256.Size {
		return "sha256"
	}
	return "sha1"
}

func (s *store) getPath(names ...string) string {
	return filepath.Join(s.gitDir, filepath.Join(names...))
}

func (s *store) getLoosePath(hexID string) string {
	return s.gitDir + "/objects/" + hexID[:2] + "/" + hexID[2:]
}

// initialize creates the store, or rewrites its missing and corrupt configuration files.
func (s *store) initialize() error {
	for _, directory := range []string{"objects/info", "objects/pack", "info", refDirectory, rootDirectory} {
		if err := os.MkdirAll(s.getPath(directory), 0o700); err != nil {
			return err
		}
	}
	return errors.Join(
		// The restore command runs git, which must not convert what it writes.
		s.ensureFile("info/attributes", "* -text -filter -ident !working-tree-encoding\n"),
		s.ensureFile("config", fmt.Sprintf(storeConfig, getObjectFormat(s.idSize))),
		s.ensureFile("HEAD", "ref: refs/heads/main\n"),
	)
}

func (s *store) ensureFile(name, content string) error {
	if git.ReadFile(s.getPath(name), 0) == content {
		return nil
	}
	return s.replaceFile(name, content)
}

// replaceFile writes a file atomically, but without fsync: repair and initialize rewrite what a power failure corrupts.
func (s *store) replaceFile(name, content string) error {
	file, err := renameio.NewPendingFile(s.getPath(name), renameio.WithTempDir(s.gitDir))
	if err != nil {
		return err
	}
	_, err = file.WriteString(content)
	if err = errors.Join(err, file.Close()); err == nil {
		return os.Rename(file.Name(), s.getPath(name))
	}
	return errors.Join(err, os.Remove(file.Name()))
}

// borrowObjects lets the store read a repository's objects. It always replaces the alternates file, whose FileStat
// tells copyBorrowedObjects that more may have been borrowed.
func (s *store) borrowObjects(objectDirectory string) error {
	content := quotePathForGit(objectDirectory) + "\n"
	for _, other := range s.listBorrowedDirectories() {
		if other != objectDirectory && paths.Exists(other) {
			content += quotePathForGit(other) + "\n"
		}
	}
	return s.replaceFile(alternatesFile, content)
}

func (s *store) listBorrowedDirectories() (directories []string) {
	unescaper := strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n", `\r`, "\r")
	for line := range strings.Lines(git.ReadFile(s.getPath(alternatesFile), 0)) {
		directories = append(directories, unescaper.Replace(strings.TrimSuffix(strings.TrimPrefix(line, `"`), "\"\n")))
	}
	return directories
}

// quotePathForGit quotes a path as in a list of alternates or the input of --stdin-paths.
func quotePathForGit(path string) string {
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "\n", `\n`, "\r", `\r`).Replace(path) + `"`
}

// addAlternates returns a copy of runner that also reads the objects in objectDirectories.
func addAlternates(runner git.Runner, objectDirectories ...string) git.Runner {
	quoted := make([]string, len(objectDirectories))
	for i, directory := range objectDirectories {
		quoted[i] = quotePathForGit(directory)
	}
	return runner.WithEnv("GIT_ALTERNATE_OBJECT_DIRECTORIES=" + strings.Join(quoted, ":"))
}

// writeRef creates a ref. It is not atomic, because the ref's name contains id and readers use only that.
func (s *store) writeRef(name, id string) (err error) {
	path := s.getPath(name)
	// DeletePoints removes an empty directory, which may be one that was just created.
	for range 8 {
		if err = os.WriteFile(path, []byte(id+"\n"), 0o600); !errors.Is(err, fs.ErrNotExist) {
			break
		}
		_ = os.MkdirAll(filepath.Dir(path), 0o700) // the next write reports a failure
	}
	return err
}

// listRefs returns the names of the refs of one root, or of all if rootKey is empty.
func (s *store) listRefs(rootKey string) (refs []string, err error) {
	err = filepath.WalkDir(s.getPath(refDirectory, rootKey), func(path string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil
		} else if err == nil && !entry.IsDir() && len(getRefID(path)) == 2*s.idSize {
			refs = append(refs, path[len(s.gitDir)+1:])
		}
		return err
	})
	return refs, err
}

// getRefID returns the commit ID in a ref's name.
func getRefID(ref string) string { return strings.TrimSuffix(filepath.Base(ref), filteredRefSuffix) }

// withDirectoryLock runs work under a flock(2) of directory, which also excludes other processes.
//
// The points directory is locked shared from a point's first object to its ref, and exclusively while objects are
// removed. A store's directory is locked exclusively for migration and maintenance, before the points directory.
func withDirectoryLock(ctx context.Context, directory string, isExclusive bool, work func() error) error {
	if err := os.MkdirAll(directory, 0o700); err != nil {
		return err
	}
	lock := flock.New(directory, flock.SetFlag(os.O_RDONLY))
	acquire := lock.TryRLockContext
	if isExclusive {
		acquire = lock.TryLockContext
	}
	if _, err := acquire(ctx, lockRetryInterval); err != nil {
		return fmt.Errorf("lock %s: %w", directory, err)
	}
	defer func() { _ = lock.Close() }()
	return work()
}

// withWritersExcluded runs work while no point is being created.
func (s *store) withWritersExcluded(ctx context.Context, work func() error) error {
	return withDirectoryLock(ctx, filepath.Dir(s.gitDir), true, work)
}
