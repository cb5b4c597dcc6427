package restore

import (
	"context"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing/filemode"

	"wardcouncil.io/ward/internal/paths"
)

// ListDirectoryChanges returns the directories that were created or removed, or whose permissions changed, sorted.
// Each Path has a trailing slash. It excludes the directories whose content either point does not hold.
func (c *Comparison) ListDirectoryChanges(ctx context.Context) (changes []Change, err error) {
	// A directory that no manifest names exists only if a file is in it.
	isCandidate := map[string]bool{}
	addCandidate := func(name string) {
		for _, ancestor := range paths.ListAncestors(name) {
			isCandidate[ancestor] = true
		}
	}
	for _, change := range c.Changes {
		addCandidate(path.Dir(change.Path))
	}
	var views [2]*view
	for side, point := range []Point{c.From, c.To} {
		if views[side], err = point.openView(ctx, c.Dir); err != nil {
			return nil, err
		}
		defer views[side].close()
	}
	for side, v := range views {
		other := views[1-side]
		for manifestPath, directory := range v.manifest.directories {
			name, isInside := strings.CutPrefix(manifestPath, v.manifestPrefix)
			if record, isFound := other.manifest.directories[other.manifestPrefix+name]; isInside && (!isFound || record != directory) {
				addCandidate(name)
			}
		}
	}
	delete(isCandidate, ".")
	delete(isCandidate, "")
	for _, name := range slices.Sorted(maps.Keys(isCandidate)) {
		var versions [2]FileVersion
		for side, v := range views {
			permissions, isFound, err := v.findDirectory(name)
			if err != nil {
				return nil, err
			} else if isFound {
				versions[side] = FileVersion{Mode: filemode.Dir, Permissions: permissions}
			}
		}
		if versions[0] != versions[1] && !views[0].isUnheld(name) && !views[1].isUnheld(name) {
			changes = append(changes, Change{Path: name + "/", Before: versions[0], After: versions[1]})
		}
	}
	return changes, nil
}
