package check

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"sync"

	"k8s.io/utils/lru"

	"wardcouncil.io/ward/internal/policy"
	"wardcouncil.io/ward/internal/restore"
)

// Tree is a state of the workspace's files. restore.Point implements it.
type Tree interface {
	TreeID() string
	ListEntries(ctx context.Context, includePrivate bool) ([]restore.Entry, error)
	ReadBlob(ctx context.Context, blobID string) ([]byte, error)
	Export(ctx context.Context, directory string, options restore.ExportOptions) error
}

// Key identifies a check's definition and the files that it concerns.
type Key string

// ComputeKey returns the Key of check on tree. It lists the tree only if check has Paths.
func ComputeKey(ctx context.Context, check policy.Check, tree Tree) (Key, error) {
	if len(check.Paths) == 0 {
		return hashKey(check.Digest, tree.TreeID()), nil
	}
	entries, err := tree.ListEntries(ctx, false)
	if err != nil {
		return "", err
	}
	parts := []string{check.Digest}
	for _, entry := range entries {
		if check.MatchesPath(entry.Path) {
			parts = append(parts, entry.Path, formatVersion(entry))
		}
	}
	return hashKey(parts...), nil
}

// formatVersion identifies an entry's content, type and executable bit. The other permissions depend on the umask.
func formatVersion(entry restore.Entry) string {
	return fmt.Sprint(entry.BlobID, entry.Mode.Type()|entry.Mode&0o100)
}

func hashKey(parts ...string) Key {
	hash := sha256.New()
	for _, part := range parts {
		hash.Write([]byte(part + "\x00"))
	}
	return Key(hex.EncodeToString(hash.Sum(nil)[:16]))
}

// Cache stores results. A later Put for a key replaces the earlier one.
type Cache interface {
	Get(key Key) (result Result, found bool)
	Put(key Key, result Result)
}

const maxCachedResults = 512

// MemoryCache is a bounded Cache that is safe for concurrent use. The zero value is ready to use.
type MemoryCache struct {
	once    sync.Once
	results *lru.Cache
}

func (c *MemoryCache) getResults() *lru.Cache {
	c.once.Do(func() { c.results = lru.New(maxCachedResults) })
	return c.results
}

// Get implements Cache.
func (c *MemoryCache) Get(key Key) (Result, bool) {
	value, _ := c.getResults().Get(key)
	result, found := value.(Result)
	return result, found
}

// Put implements Cache.
func (c *MemoryCache) Put(key Key, result Result) { c.getResults().Add(key, result) }
