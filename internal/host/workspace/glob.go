package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// glob lists the matching paths under requestedPath. A pattern without a slash matches a name at any depth.
func (w *Workspace) glob(ctx context.Context, pattern, requestedPath string) (string, error) {
	if !doublestar.ValidatePattern(pattern) {
		return "", fmt.Errorf("%q is not a valid glob pattern", pattern)
	}
	if !strings.Contains(pattern, "/") {
		pattern = "**/" + pattern
	}
	// Only the pattern's literal directory prefix needs to be walked.
	base, pattern := doublestar.SplitPattern(pattern)
	if !filepath.IsAbs(base) {
		base = filepath.Join(requestedPath, base)
	}
	target, err := w.locate(base)
	if err != nil {
		return "", err
	}
	if !target.isDir {
		return "", fmt.Errorf("%s: not a folder", base)
	}
	return w.search(ctx, target, func(_ *buffers, fileBatch *batch, name string) ([]string, error) {
		path := filepath.Join(fileBatch.dir, name)
		if !doublestar.MatchUnvalidated(pattern, strings.TrimPrefix(path, target.path+"/")) {
			return nil, nil
		}
		return []string{w.masker.MaskText(path)}, nil
	})
}
