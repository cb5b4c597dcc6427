package cli

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"path/filepath"
	"strings"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/hostapi"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/restore"
	"wardcouncil.io/ward/internal/restore/undo"
)

// maxListedPaths limits each list of paths in the output. The remainder is only counted.
const maxListedPaths = 20

// pointDirectory accesses a directory's restore points and their history. It creates points through the daemon if that is running.
type pointDirectory struct {
	*undo.Scope
	// info has only the default limits if the daemon is stopped.
	info hostapi.DirectoryPointInfo
}

// openPointDirectory opens dir. The caller must call close.
func openPointDirectory(ctx context.Context, dir string) (directory pointDirectory, err error) {
	if dir, err = resolveDirectory(dir); errors.Is(err, fs.ErrNotExist) {
		return directory, fmt.Errorf("%w; to reach the restore points of a deleted directory, create it again", err)
	} else if err != nil {
		return directory, err
	}
	state, err := home.Find()
	if err != nil {
		return directory, err
	}
	requestCtx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	err = hostapi.NewClient(state).Call(requestCtx, hostapi.RoutePoints+"?dir="+url.QueryEscape(dir), nil, &directory.info)
	if errors.Is(err, hostapi.ErrNotRunning) {
		directory.info.Limits = getDefaultLimits()
	} else if err != nil {
		return directory, err
	}
	directory.Scope, err = undo.Open(ctx, dir, undo.Options{
		Home: string(state), Limits: directory.info.Limits,
		CreatePoint: func(ctx context.Context, dir string, savePaths []string) (string, error) {
			result, err := createSnapshot(ctx, state, hostapi.SnapshotRequest{Dir: dir, Undo: true, SavePaths: savePaths})
			return result.Point.ID, err
		},
	})
	return directory, err
}

// close reports what was migrated or repaired, and deletes the scratch files.
func (d pointDirectory) close(app *app) {
	app.printWarnings("ward:", d.TakeRepairs())
	d.Close()
}

func getDefaultLimits() restore.Limits {
	return hostapi.BuildPointLimits(manifest.GetDefaultCouncil().RestorePoints)
}

// createSnapshot creates a point through the daemon or, if that is stopped, in this process.
func createSnapshot(ctx context.Context, state home.Dir, request hostapi.SnapshotRequest) (result restore.Result, err error) {
	ctx, cancel := context.WithTimeout(ctx, hostapi.PointTimeout)
	defer cancel()
	if err = hostapi.NewClient(state).Call(ctx, hostapi.RouteSnapshot, request, &result); !errors.Is(err, hostapi.ErrNotRunning) {
		return result, err
	}
	snapshotter := restore.NewSnapshotter(request.Dir, string(state), false)
	if result, err = snapshotter.CreatePoint(ctx, request.BuildRestoreRequest(getDefaultLimits())); err != nil {
		return result, err
	}
	return result, snapshotter.RegisterDirectory()
}

// getRelativePrefix returns the path of dir relative to d, with a trailing slash, or "" if dir is d's own directory.
func (d pointDirectory) getRelativePrefix(dir string) string {
	relative, _ := filepath.Rel(d.Dir(), dir) // both are absolute
	return strings.TrimPrefix(relative+"/", "./")
}

// formatPaths returns the first limit of paths with prefix before each, followed by the count of the rest.
func formatPaths(prefix string, paths []string, limit int) (lines []string) {
	for _, path := range paths[:min(len(paths), limit)] {
		lines = append(lines, prefix+path)
	}
	if rest := len(paths) - len(lines); rest > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", rest))
	}
	return lines
}
