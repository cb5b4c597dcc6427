package check

import (
	"context"
	"errors"
	"maps"
	"os"
	"slices"

	"wardcouncil.io/ward/internal/restore"
)

// fileSet is the content of a scratch copy: a tree in which some files are replaced.
type fileSet struct {
	base    Tree
	baseKey Key
	// donor is the tree that replacements come from.
	donor        Tree
	replacements map[string]replacement
	// liveEntries are the files of the workspace's current tree.
	liveEntries map[string]restore.Entry
}

// replacement is the state of a path in a fileSet: content if that is set, otherwise the donor's entry, and deleted if that is zero.
type replacement struct {
	entry   restore.Entry
	content []byte
}

func (s *fileSet) computeKey() Key {
	if len(s.replacements) == 0 {
		return s.baseKey
	}
	parts := []string{string(s.baseKey)}
	for _, name := range slices.Sorted(maps.Keys(s.replacements)) {
		parts = append(parts, name, formatVersion(s.replacements[name].entry), string(s.replacements[name].content))
	}
	return hashKey(parts...)
}

// export writes the files under dir.
func (s *fileSet) export(ctx context.Context, dir string) error {
	err := s.base.Export(ctx, dir, restore.ExportOptions{Filter: func(name string) bool {
		replacement, isReplaced := s.replacements[name]
		return !isReplaced || replacement.content != nil
	}})
	if err != nil || len(s.replacements) == 0 {
		return err
	}
	if err := s.donor.Export(ctx, dir, restore.ExportOptions{Filter: func(name string) bool { return s.replacements[name].entry.BlobID != "" }}); err != nil {
		return err
	}
	root, err := os.OpenRoot(dir) // a tree may have links that lead outside it
	if err != nil {
		return err
	}
	for name, replacement := range s.replacements {
		if replacement.content != nil {
			err = errors.Join(err, root.WriteFile(name, replacement.content, 0o600))
		}
	}
	return errors.Join(err, root.Close())
}
