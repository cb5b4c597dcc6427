package git

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"k8s.io/utils/lru"
)

const maxCachedWorktrees = 1024

// Metadata is the layout and the configuration of a worktree. It is shared between callers, which must not modify it.
type Metadata struct {
	Repository
	Config Config
}

// worktreeCache stores the results of git commands for one worktree. The lock order is state, then metadata.
type worktreeCache struct {
	metadata cachedValue[*Metadata]
	state    cachedValue[*State]
}

var (
	// worktreeCachesMu makes the lookup and the insertion in getWorktreeCache atomic.
	worktreeCachesMu sync.Mutex
	worktreeCaches   = lru.New(maxCachedWorktrees)
)

func getWorktreeCache(root string) *worktreeCache {
	worktreeCachesMu.Lock()
	defer worktreeCachesMu.Unlock()
	cache, found := worktreeCaches.Get(root)
	if !found {
		cache = new(worktreeCache)
		worktreeCaches.Add(root, cache)
	}
	return cache.(*worktreeCache)
}

// ReadMetadata returns the metadata of the worktree at root. If root is not a worktree root, the result has only the
// system and user configuration. It runs git only after a configuration file has changed.
func ReadMetadata(root string) (*Metadata, error) {
	return getWorktreeCache(root).metadata.get(func(ctx context.Context, dependencies Dependencies) (*Metadata, error) {
		metadata, err := loadMetadata(ctx, root)
		if err != nil {
			return nil, fmt.Errorf("read the git configuration of %q: %w", root, err)
		}
		dependencies.Add(metadata.listSourceFiles()...)
		return metadata, nil
	})
}

func loadMetadata(ctx context.Context, root string) (*Metadata, error) {
	metadata := &Metadata{Repository: Repository{Runner: Runner{Dir: "/"}, Root: root}}
	var group errgroup.Group
	if IsWorktreeRoot(root) {
		metadata.GitDir = resolveGitDir(root)
		// With an explicit GIT_DIR, git also reads a repository that another user owns. So this Runner is only for commands
		// that write nothing and run no configured program. The empty GIT_ALLOW_PROTOCOL stops a partial clone from fetching.
		metadata.Runner = Runner{Dir: root, Env: []string{"GIT_DIR=" + metadata.GitDir, "GIT_WORK_TREE=" + root, "GIT_ALLOW_PROTOCOL="}}
		// Unlike git config, this fails if git does not support the repository's format.
		group.Go(func() error {
			output, err := metadata.Run(ctx, "", "rev-parse", "--git-common-dir")
			metadata.CommonDir = resolvePath(root, strings.TrimSuffix(output, "\n"))
			return err
		})
	}
	group.Go(func() (err error) {
		metadata.Config, err = ReadConfig(ctx, metadata.Runner)
		return err
	})
	return metadata, group.Wait()
}

func (m *Metadata) listSourceFiles() []string {
	files := m.Config.ListSourceFiles(&m.Repository)
	switch gitEntry := filepath.Join(m.Root, ".git"); {
	case m.GitDir == gitEntry: // The directory itself changes with every write of the index.
		return files
	case m.GitDir != "":
		return append(files, gitEntry)
	default:
		return append(files, gitEntry, filepath.Join(resolveGitDir(m.Root), "HEAD"))
	}
}

// TrackedPathCache stores the paths in each index until the file changes. The zero value is ready for concurrent use.
type TrackedPathCache struct {
	// indexes maps the path of an index file to its *cachedValue[[]string].
	indexes sync.Map
}

// ListTrackedPaths returns the sorted paths in the index of a worktree, which the caller must not modify.
func (c *TrackedPathCache) ListTrackedPaths(metadata *Metadata) ([]string, error) {
	if metadata.GitDir == "" {
		return nil, nil
	}
	indexPath := filepath.Join(metadata.GitDir, "index")
	cached, _ := c.indexes.LoadOrStore(indexPath, new(cachedValue[[]string]))
	return cached.(*cachedValue[[]string]).get(func(ctx context.Context, dependencies Dependencies) ([]string, error) {
		dependencies.Add(indexPath)
		index, err := ReadIndex(ctx, metadata.Runner, indexPath, metadata.Config.IDSize())
		if err != nil {
			return nil, err
		}
		tracked := make([]string, len(index.Entries))
		for i := range index.Entries {
			tracked[i] = index.Entries[i].Path
		}
		return tracked, nil
	})
}
