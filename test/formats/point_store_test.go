package formats

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/restore"
)

func TestPointStoreSampleStillRestores(t *testing.T) {
	home := t.TempDir()
	snapshotter := restore.NewSnapshotter(t.TempDir(), home, false)
	archive, err := zip.OpenReader("testdata/points-v2.zip")
	require.NoError(t, err)
	require.NoError(t, os.CopyFS(home, archive))
	require.NoError(t, archive.Close())
	// The sample's refs are under the hash of /srv/shop.
	hashPath := func(path string) string { return fmt.Sprintf("%.12x", sha256.Sum256([]byte(path))) }
	refs := filepath.Join(home, "points", hashPath("/srv/shop")+"-sha1.git", "refs", "points")
	require.NoError(t, os.Rename(filepath.Join(refs, hashPath("/srv/shop")), filepath.Join(refs, hashPath(snapshotter.Dir()))))

	points, err := snapshotter.ListOwnPoints(t.Context())
	require.NoError(t, err)
	require.Len(t, points, 1)
	unheld, err := points[0].ListUnheld(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []restore.UnheldPath{
		{Path: ".git", Reason: restore.GitDirectory, IsDirectory: true},
		{Path: "dataset.bin", Reason: restore.TooLarge, Size: 2000000},
		{Path: "node_modules", Reason: restore.Generated, IsDirectory: true},
	}, unheld)

	now, err := snapshotter.PreviewPoint(t.Context(), restore.Limits{MaxFileSize: 1 << 20, Quota: 1 << 20}, t.TempDir())
	require.NoError(t, err)
	plan, err := snapshotter.PlanRestore(t.Context(), points[0], now)
	require.NoError(t, err)
	require.NoError(t, plan.Apply(t.Context()))
	restored := os.DirFS(snapshotter.Dir())
	for path, expected := range map[string]string{".env": "MODE=test\n", "app.sqlite": "rows\n", "link": "a,b\r\n"} {
		content, err := fs.ReadFile(restored, path)
		require.NoError(t, err)
		assert.Equal(t, expected, string(content), path)
	}
	for path, expected := range map[string]fs.FileMode{".env": 0o600, "app.sqlite": 0o644, "config": fs.ModeDir | 0o700, "config/list.csv": 0o600} {
		info, err := fs.Stat(restored, path)
		require.NoError(t, err)
		assert.Equal(t, expected, info.Mode(), path)
	}
}
