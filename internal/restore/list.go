package restore

import (
	"context"
	"errors"
	"slices"

	"wardcouncil.io/ward/internal/git"
	"wardcouncil.io/ward/internal/paths"
)

// openRoots returns the roots at or above the directory, after migrating old points. Above the directory's own
// repository only plain directories count, whose points may be from before `git init`.
func (f *Snapshotter) openRoots(ctx context.Context) (found []*root, err error) {
	repo, _ := git.FindRepository(ctx, f.dir) // points must be found when the repository is unusable
	if err := errors.Join(ctx.Err(), f.migratePoints(ctx, repo)); err != nil {
		return nil, err
	}
	roots := listRoots(f.home)
	for _, dir := range paths.ListAncestors(f.dir) {
		for _, r := range findRoots(roots, dir) {
			if repo == nil || paths.Contains(repo.Root, dir) || !r.isRepository {
				found = append(found, r)
			}
		}
	}
	return found, nil
}

// ListPoints returns the points of the directory, its ancestors and its descendants in the same worktree, oldest first.
func (f *Snapshotter) ListPoints(ctx context.Context) ([]Point, error) {
	roots, err := f.openRoots(ctx)
	if err != nil {
		return nil, err
	}
	points, err := f.readRoots(ctx, roots)
	return slices.DeleteFunc(points, func(p Point) bool { return f.FindCommonDirectory(p) == "" }), err
}

// ListOwnPoints lists the points of exactly this directory, oldest first.
func (f *Snapshotter) ListOwnPoints(ctx context.Context) ([]Point, error) {
	points, err := f.ListPoints(ctx)
	return slices.DeleteFunc(points, func(p Point) bool { return p.Dir() != f.dir }), err
}

// ListOrphanedPoints lists the points of the repository's other worktrees that no longer exist.
func (f *Snapshotter) ListOrphanedPoints(ctx context.Context) ([]Point, error) {
	roots, err := f.openRoots(ctx)
	if err != nil {
		return nil, err
	}
	orphans := slices.DeleteFunc(listRoots(f.home), func(other *root) bool {
		sharesStore := slices.ContainsFunc(roots, func(r *root) bool { return r.store.gitDir == other.store.gitDir })
		return !sharesStore || other.path == "" || paths.Exists(other.path) || paths.Contains(other.path, f.dir)
	})
	return f.readRoots(ctx, orphans)
}

// FindPoint returns the only listed point whose ID has the prefix id.
func (f *Snapshotter) FindPoint(ctx context.Context, id string) (Point, error) {
	points, err := f.ListPoints(ctx)
	if err != nil {
		return Point{}, err
	}
	return FindByIDPrefix(points, func(p Point) string { return p.ID }, id)
}

// readRoots returns the points of roots, oldest first. It repairs a store in which it cannot read one.
func (f *Snapshotter) readRoots(ctx context.Context, roots []*root) (all []Point, err error) {
	for _, r := range roots {
		points, err := r.readPoints(ctx)
		if isObjectLost(err) {
			if err = withDirectoryLock(ctx, r.store.gitDir, true, func() error { return f.repairStore(ctx, r.store, true) }); err == nil {
				points, err = r.readPoints(ctx)
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, points...)
	}
	slices.SortFunc(all, func(a, b Point) int { return a.Time.Compare(b.Time) })
	return all, nil
}

func (r *root) readPoints(ctx context.Context) (points []Point, err error) {
	refs, err := r.store.listRefs(r.key)
	if err != nil {
		return nil, err
	}
	reader := r.store.newObjectReader(ctx)
	defer reader.close()
	for _, ref := range refs {
		point, err := readPoint(reader, getRefID(ref))
		// A later version of Ward may have written the point, or another process may have just deleted it.
		if errors.Is(err, errNotPoint) || err != nil && !paths.Exists(r.store.getPath(ref)) {
			continue
		} else if err != nil {
			return nil, err
		}
		point.root = r
		point.isFiltered = point.ref() != ref
		points = append(points, point)
	}
	return points, nil
}
