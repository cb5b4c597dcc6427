package restore

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

const legacyRefDirectory = "refs/ward"

var legacyRefName = regexp.MustCompile(`^refs/ward/[^/]+/([0-9a-f]{40}|[0-9a-f]{64})$`)

// legacySource is a repository that may have points in the first format: the user's, or a private one.
type legacySource struct {
	git.Repository
	isPrivate bool
}

// migratePoints moves the old points of the directory's repository and of its ancestors' private repositories to stores.
func (f *Snapshotter) migratePoints(ctx context.Context, repo *git.Repository) error {
	var sources []legacySource
	if repo != nil {
		sources = append(sources, legacySource{Repository: *repo})
	}
	for _, dir := range paths.ListAncestors(f.dir) {
		if gitDir := filepath.Join(getPointsDirectory(f.home), hashPath(dir)+".git"); paths.Exists(gitDir) {
			sources = append(sources, legacySource{Repository: git.Repository{Runner: newStore(gitDir, 0).Runner, Root: dir, GitDir: gitDir, CommonDir: gitDir}, isPrivate: true})
		}
	}
	for _, source := range sources {
		if err := f.migrateSource(ctx, source); err != nil {
			return fmt.Errorf("migrate the restore points in %s: %w", source.CommonDir, err)
		}
	}
	return nil
}

// listRefs includes corrupt refs, which git does not list.
func (l legacySource) listRefs(ctx context.Context) ([]string, error) {
	output, err := l.Run(ctx, "", "for-each-ref", "--format=%(refname)", legacyRefDirectory)
	refs := strings.Fields(output)
	_ = filepath.WalkDir(filepath.Join(l.CommonDir, legacyRefDirectory), func(path string, _ fs.DirEntry, _ error) error {
		refs = append(refs, path[len(l.CommonDir)+1:])
		return nil // the directory may not exist
	})
	slices.Sort(refs)
	return slices.DeleteFunc(slices.Compact(refs), func(ref string) bool { return !legacyRefName.MatchString(ref) }), err
}

func (f *Snapshotter) migrateSource(ctx context.Context, source legacySource) error {
	refs, err := source.listRefs(ctx)
	if len(refs) == 0 && (err != nil || !source.isPrivate) {
		return ctx.Err() // a repository that git cannot read must not hide the points in stores
	} else if len(refs) == 0 {
		return os.RemoveAll(source.GitDir)
	}
	destination := selectStore(f.home, listRoots(f.home), getMainWorktree(&source.Repository), len(getRefID(refs[0]))/2)
	return withDirectoryLock(ctx, destination.gitDir, true, func() error {
		// Another process may have migrated them.
		if refs, err = source.listRefs(ctx); len(refs) == 0 {
			return ctx.Err()
		}
		if err := destination.initialize(); err != nil {
			return err
		}
		m := &migration{legacySource: source, destination: newStore(destination.gitDir, destination.idSize)}
		m.destination.Runner = addAlternates(m.destination.Runner, filepath.Join(source.CommonDir, "objects"))
		err := m.copyPoints(ctx, refs)
		if (err != nil || m.CorruptPoints > 0) && ctx.Err() == nil {
			if err = m.quarantineCorruptObjects(ctx, filepath.Join(getPointsDirectory(f.home), "corrupt-objects")); err == nil {
				err = m.copyPoints(ctx, refs)
			}
		}
		if err != nil {
			return err
		}
		f.addRepairs(m.Repairs)
		return m.deleteRefs(ctx)
	})
}

// migration moves the points of one source.
type migration struct {
	legacySource
	Repairs
	// destination can also read the source's objects.
	destination *store
	// obsoleteRefs were copied or are corrupt.
	obsoleteRefs []string
}

// findRoot returns the root of a point's worktree, or nil if it is unknown.
func (m *migration) findRoot(worktree string) *root {
	path := getMainWorktree(&m.Repository)
	if worktree != "" {
		// The administrative directory stands for a worktree that was removed.
		path = filepath.Join(m.CommonDir, "worktrees", worktree)
		if gitFile := strings.TrimSpace(git.ReadFile(filepath.Join(path, "gitdir"), 0)); path == m.GitDir {
			path = m.Root
		} else if filepath.IsAbs(gitFile) {
			path = paths.ResolveSymlinks(filepath.Dir(gitFile))
		} else if gitFile != "" {
			path = paths.ResolveSymlinks(filepath.Dir(filepath.Join(path, gitFile)))
		}
	} else if path == m.CommonDir {
		return nil
	}
	return newRoot(m.destination, path, !m.isPrivate)
}

// copyPoints copies the points' objects and then their refs, and flushes both to disk.
func (m *migration) copyPoints(ctx context.Context, refs []string) error {
	m.MigratedPoints, m.CorruptPoints, m.obsoleteRefs = 0, 0, nil
	reader := m.destination.newObjectReader(ctx)
	defer reader.close()
	var points []Point
	roots := map[string]*root{}
	for _, ref := range refs {
		point, err := readPoint(reader, getRefID(ref))
		switch {
		case errors.Is(err, errObjectMissing):
			m.CorruptPoints++
		case errors.Is(err, errNotPoint):
			continue
		case err != nil:
			return err
		default:
			if _, found := roots[point.Worktree]; !found {
				roots[point.Worktree] = m.findRoot(point.Worktree)
			}
			if point.root, point.isFiltered = roots[point.Worktree], !m.isPrivate; point.root == nil {
				continue
			}
			points = append(points, point)
		}
		m.obsoleteRefs = append(m.obsoleteRefs, ref)
	}
	objects, _, err := m.destination.listReachableObjects(ctx, points)
	if err != nil {
		return err
	}
	// Loose objects are copied again, because they may not be on disk yet.
	packs := m.destination.readPackIndexes()
	_, objects = objects.partition(func(id git.ObjectID) bool { return isPacked(packs, id) })
	if _, err := m.destination.writePack(ctx, objects); err != nil {
		return err
	}
	directories := map[string]bool{m.destination.getPath("objects/pack"): true}
	for _, point := range points {
		if err := errors.Join(point.root.writeRecord(), m.destination.writeRef(point.ref(), point.ID)); err != nil {
			return err
		}
		directories[filepath.Dir(m.destination.getPath(point.ref()))] = true
	}
	m.MigratedPoints = len(points)
	return syncDirectories(slices.Collect(maps.Keys(directories)))
}

func syncDirectories(directories []string) error {
	for _, path := range directories {
		directory, err := os.Open(path)
		if err != nil {
			return err
		}
		if err := errors.Join(directory.Sync(), directory.Close()); err != nil {
			return err
		}
	}
	return nil
}

// quarantineCorruptObjects moves the source's corrupt loose objects to directory. They break `git gc` even without a ref.
func (m *migration) quarantineCorruptObjects(ctx context.Context, directory string) error {
	for _, path := range findCorruptLooseObjects(ctx, filepath.Join(m.CommonDir, "objects"), time.Time{}) {
		content, err := os.ReadFile(path)
		if err == nil && len(content) > 0 {
			name := filepath.Base(filepath.Dir(path)) + filepath.Base(path)
			err = errors.Join(os.MkdirAll(directory, 0o700), os.WriteFile(filepath.Join(directory, name), content, 0o600)) //nolint:gosec // name is an object ID
		}
		if err != nil {
			return err
		}
		if err := os.Remove(path); err != nil {
			return err
		}
		m.CorruptObjects++
	}
	return ctx.Err()
}

// deleteRefs removes loose refs itself, because git refuses to delete a corrupt one.
func (m *migration) deleteRefs(ctx context.Context) error {
	if m.isPrivate {
		return os.RemoveAll(m.GitDir)
	}
	var commands strings.Builder
	for _, ref := range m.obsoleteRefs {
		path := filepath.Join(m.CommonDir, ref)
		_, _ = os.Remove(path), os.Remove(path+".lock") // git reports a ref that remains
		commands.WriteString("delete " + ref + "\n")
	}
	_, err := m.Run(ctx, commands.String(), "update-ref", "--no-deref", "--stdin")
	for _, ref := range m.obsoleteRefs {
		_ = os.Remove(filepath.Dir(filepath.Join(m.CommonDir, ref))) // succeeds only if it is empty
	}
	_ = os.Remove(filepath.Join(m.CommonDir, legacyRefDirectory))
	return err
}
