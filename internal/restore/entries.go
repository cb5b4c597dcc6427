package restore

import (
	"context"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// Entry is a file or symbolic link in a point.
type Entry struct {
	// Path is relative to the point's directory.
	Path string
	// Mode has the permission bits, and fs.ModeSymlink for a symbolic link.
	Mode   fs.FileMode
	BlobID string
	// Private is true for a credential, an ignored file, and a file of Request.SavePaths.
	Private bool
}

// UnheldPath is a path that existed when a point was created, and whose content the point does not hold.
type UnheldPath struct {
	Path        string
	Reason      OmissionReason
	IsDirectory bool
	// Size is in bytes. For a directory it is a lower bound.
	Size int64
}

// ExportOptions select the files of Point.Export.
type ExportOptions struct {
	IncludePrivate bool
	// Filter, if set, reports whether to export the file at a path relative to the point's directory.
	Filter func(path string) bool
}

// TreeID returns the ID of the tree of the files that git would see. Private files do not affect it.
func (p Point) TreeID() string { return p.Tree }

// withView calls read with a view of the point's directory.
func (p Point) withView(ctx context.Context, read func(*view) error) error {
	v, err := p.openView(ctx, p.Dir())
	if err != nil {
		return err
	}
	defer v.close()
	return read(v)
}

func (p Point) listEntries(ctx context.Context, path string, includePrivate bool) (entries []Entry, err error) {
	err = p.withView(ctx, func(v *view) error {
		versions, err := v.listVersions([]string{path}, includePrivate)
		for _, path := range slices.Sorted(maps.Keys(versions)) {
			version := versions[path]
			mode, _ := version.Mode.ToOSFileMode() // listVersions returns only files and symbolic links
			if version.Permissions != 0 {
				mode = version.Permissions
			}
			entries = append(entries, Entry{Path: path, Mode: mode, BlobID: version.ID, Private: v.findPrivate(path).ID != ""})
		}
		return err
	})
	return entries, err
}

// ListEntries returns the point's files, sorted by path.
func (p Point) ListEntries(ctx context.Context, includePrivate bool) ([]Entry, error) {
	return p.listEntries(ctx, ".", includePrivate)
}

// FindEntry returns the file at path, which may be private.
func (p Point) FindEntry(ctx context.Context, path string) (entry Entry, found bool, err error) {
	entries, err := p.listEntries(ctx, path, true)
	if err != nil || len(entries) != 1 || entries[0].Path != path {
		return entry, false, err
	}
	return entries[0], true, nil
}

// FindVersions returns the version of each file at or under the given paths, which are relative to the point's directory.
func (p Point) FindVersions(ctx context.Context, relativePaths []string) (versions map[string]FileVersion, err error) {
	err = p.withView(ctx, func(v *view) (err error) {
		versions, err = v.listVersions(relativePaths, true)
		return err
	})
	return versions, err
}

// ReadBlob returns the content of an Entry or a FileVersion.
func (p Point) ReadBlob(ctx context.Context, blobID string) ([]byte, error) {
	reader := p.root.store.newObjectReader(ctx)
	defer reader.close()
	return reader.readObject(blobID)
}

// FindMissingBlobs returns those of blobIDs that the point's store cannot read.
func (p Point) FindMissingBlobs(ctx context.Context, blobIDs []string) (map[string]bool, error) {
	sizes, err := readObjectSizes(ctx, p.root.store.Runner, "objectsize", blobIDs)
	missing := map[string]bool{}
	for _, id := range blobIDs {
		if _, found := sizes[id]; !found {
			missing[id] = true
		}
	}
	return missing, err
}

// ListUnheld returns the paths whose content the point does not hold, sorted.
func (p Point) ListUnheld(ctx context.Context) (unheld []UnheldPath, err error) {
	err = p.withView(ctx, func(v *view) error {
		for _, path := range slices.Sorted(maps.Keys(v.manifest.unheld)) {
			if !v.manifest.saved[path] {
				unheld = append(unheld, v.manifest.unheld[path])
			}
		}
		return nil
	})
	return unheld, err
}

// Export writes the point's files under directory, and overwrites those that exist.
func (p Point) Export(ctx context.Context, directory string, options ExportOptions) error {
	return p.withView(ctx, func(v *view) error {
		versions, err := v.listVersions([]string{"."}, options.IncludePrivate)
		if err != nil {
			return err
		}
		if options.Filter != nil {
			maps.DeleteFunc(versions, func(path string, _ FileVersion) bool { return !options.Filter(path) })
		}
		if err := os.MkdirAll(directory, 0o700); err != nil {
			return err
		}
		return v.writeVersions(directory, versions)
	})
}
