package restore

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestPointsWriteNothingIntoRepository(t *testing.T) {
	p := newGitProject(t, "mkdir d; echo 1 | tee a d/b"+commitAll+"git gc -q; echo customer > list.csv")
	const describeGitDirectory = "find .git -type f | sort | xargs cksum; find .git -newer list.csv"
	before, point := p.runShell(describeGitDirectory), p.mustCreatePoint()
	p.runShell("rm a; echo 2 > d/b")
	p.mustRestore(point)
	p.mustMaintain()
	assert.Equal(t, before, p.runShell(describeGitDirectory))
}

func TestPointsOutliveRepository(t *testing.T) {
	t.Parallel()
	for name, script := range map[string]string{
		"gc":             "git checkout -q --orphan new; git rm -rqf .; git branch -qD main; git reflog expire --expire=now --all; git gc -q --prune=now",
		"removal":        "rm -rf .git d",
		"new repository": "rm -rf .git d; git init -q",
	} {
		t.Run(name, func(t *testing.T) {
			p := newGitProject(t, "mkdir d; echo 1 | tee a d/b"+commitAll)
			p.waitUntilIndexIsTrusted()
			expected, result := describeFiles(t, p.dir), p.createPointResult()
			assert.Zero(t, result.ReadCount)
			assert.True(t, result.NeedsMaintenance)
			p.mustMaintain()
			p.runShell(script)
			reopened := p.reopen()
			found, err := reopened.FindPoint(t.Context(), result.Point.ID)
			require.NoError(t, err)
			reopened.mustRestore(found)
			assert.Equal(t, expected, describeFiles(t, p.dir))
		})
	}
}

func TestPointsFollowMovedRepository(t *testing.T) {
	outer := newPlainProject(t)
	outer.runShell("git init -q old; cd old; mkdir sub; echo 1 > sub/a" + commitAll)
	point := outer.openSubdirectory("old").mustCreatePoint()
	outer.runShell("mv old new; rm new/sub/a; git init -q old")
	moved := outer.openSubdirectory("new/sub")
	found, err := moved.FindPoint(t.Context(), point.ID)
	require.NoError(t, err)
	moved.mustRestore(found)
	assert.Equal(t, "1\n", moved.readFile("a"))
	assert.Empty(t, outer.openSubdirectory("old").mustListPoints())
}

func TestWorktreesShareStoreButNotPoints(t *testing.T) {
	p := newGitProject(t, "echo 1 > a"+commitAll+"git worktree add -q linked")
	linked := p.openSubdirectory("linked")
	own, other := p.mustCreatePoint(), linked.mustCreatePoint()
	assert.Equal(t, own.root.store.gitDir, other.root.store.gitDir)
	assert.Len(t, p.mustListPoints(), 1)
	require.Len(t, linked.mustListPoints(), 1)
	p.mustMaintain()
	p.runShell("rm -rf .git linked/a")
	linked.mustRestore(other)
	assert.Equal(t, "1\n", linked.readFile("a"))
}

func TestManyNewFilesGoToOnePack(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			p := newPlainProject(t)
			p.runShell("git init -q --object-format=" + format)
			for i := range 500 {
				p.writeFile(fmt.Sprint("d", i%10, "/", i), strings.Repeat(fmt.Sprintln(i%400), i%400))
			}
			point := p.requireMatchesGit()
			p.assertFsckPasses()
			p.reopen().mustCreatePoint()
			usage := point.root.store.measureUsage()
			assert.Equal(t, 1, usage.packCount)
			assert.Less(t, usage.looseCount, 2*maxLooseWrites+10)
		})
	}
}

func TestMaintainFreesDiskSpaceOfDeletedPoints(t *testing.T) {
	p := newGitProject(t, "head -c 100000 /dev/urandom > committed; echo private > .gitignore"+commitAll)
	var points []Point
	for range 6 {
		p.runShell("head -c 50000 /dev/urandom > data; head -c 50000 /dev/urandom > private")
		points = append(points, p.mustCreatePoint())
	}
	p.mustMaintain()
	const quota = 450000
	drop, size, err := CountPointsOverQuota(t.Context(), points[1:5], []Point{points[0], points[5]}, quota)
	require.NoError(t, err)
	assert.Equal(t, 3, drop)
	assert.InDelta(t, 400000, size, 5000)

	require.NoError(t, p.DeletePoints(t.Context(), points[1:4]))
	_, err = p.Maintain(t.Context(), quota)
	require.NoError(t, err)
	store := points[0].root.store
	assert.Less(t, store.measureUsage().totalBytes, int64(quota))
	assert.Len(t, p.readPointFile(points[0], "private"), 50000)
	p.assertFsckPasses()

	require.NoError(t, p.DeletePoints(t.Context(), points))
	p.mustMaintain()
	assert.NoDirExists(t, store.gitDir)
	assert.Len(t, p.readPointFile(p.mustCreatePoint(), "private"), 50000)
}

func TestMaintainKeepsBorrowingFromLargeCheckout(t *testing.T) {
	p := newGitProject(t, "head -c 300000 /dev/urandom > committed"+commitAll)
	p.limits.Quota = 400000
	point := p.mustCreatePoint()
	assert.True(t, p.mustMaintain().DependsOnRepository)
	assert.Less(t, point.root.store.measureUsage().totalBytes, int64(100000))
	p.limits.Quota = 1000000
	assert.False(t, p.mustMaintain().DependsOnRepository)
	assert.NoFileExists(t, point.root.store.getPath(alternatesFile))
}

func TestCompactionKeepsConcurrentPoints(t *testing.T) {
	p := newGitProject(t, "echo a > a"+commitAll)
	store, done := p.mustCreatePoint().root.store, make(chan struct{})
	var compactor sync.WaitGroup
	compactor.Go(func() {
		defer close(done)
		for range 4 {
			assert.NoError(t, store.compact(t.Context()))
		}
	})
	var last Point
	for i := 0; i < 300 && !isClosed(done); i++ {
		p.runShell(fmt.Sprintf("echo %d | tee f%[1]d .env", i%3))
		point := p.mustCreatePoint()
		if i > 0 {
			require.NoError(t, p.DeletePoints(t.Context(), []Point{last}))
		}
		last = point
		require.Equal(t, fmt.Sprintln(i%3), p.readPointFile(point, ".env"))
	}
	compactor.Wait()
	p.assertFsckPasses()
}

func isClosed(done <-chan struct{}) bool {
	select {
	case <-done:
		return true
	default:
		return false
	}
}

func truncateFile(t *testing.T, path string, size int64) {
	t.Helper()
	require.NoError(t, os.Chmod(path, 0o600))
	require.NoError(t, os.Truncate(path, size))
}

func TestS34StoreRepairsItselfAfterPowerFailure(t *testing.T) {
	p := newGitProject(t, "echo intact > a")
	intact := p.mustCreatePoint()
	p.runShell("seq 1000 > b")
	lost := p.mustCreatePoint()
	p.runShell("for i in $(seq 60); do echo $i > packed$i; done")
	healed, store := p.mustCreatePoint(), intact.root.store
	expected := describeFiles(t, p.dir)
	blob, _, err := lost.FindEntry(t.Context(), "b")
	require.NoError(t, err)
	truncateFile(t, store.getLoosePath(blob.BlobID), 40)
	truncateFile(t, store.listPacks()[0]+".pack", 100)
	for _, path := range []string{store.getLoosePath(lost.ID), store.getPath(intact.ref()), store.getPath("HEAD"), store.getPath("config"), store.getPath(rootDirectory, intact.root.key)} {
		truncateFile(t, path, 0)
	}

	restarted := p.reopen()
	listed := restarted.mustListPoints()
	require.Len(t, listed, 2)
	assert.Equal(t, []string{intact.ID, healed.ID}, []string{listed[0].ID, listed[1].ID})
	assert.Equal(t, Repairs{CorruptPoints: 1, CorruptObjects: 3}, restarted.TakeRepairs())
	restarted.mustCreatePoint()
	restarted.mustMaintain()
	p.assertFsckPasses()
	p.runShell("rm ./*")
	restarted.mustRestore(listed[1])
	assert.Equal(t, expected, describeFiles(t, p.dir))
}

func TestNewPointDoesNotReuseCorruptObject(t *testing.T) {
	p := newGitProject(t, "seq 1000 > a")
	first := p.mustCreatePoint()
	entry, _, err := first.FindEntry(t.Context(), "a")
	require.NoError(t, err)
	truncateFile(t, first.root.store.getLoosePath(entry.BlobID), 40)
	assert.Equal(t, p.readFile("a"), p.readPointFile(p.reopen().mustCreatePoint(), "a"))
}

// createLegacyPoint stores what `git add -A` stages as a point in the first format. prefix precedes each git command.
func (p *project) createLegacyPoint(prefix, metadata string) string {
	p.t.Helper()
	return p.runShell(prefix + `export GIT_INDEX_FILE="$(mktemp -u)"; git add -A -- . ':!.env'
		id=$(git commit-tree -m ward-restore-point:v1 -m '{"owner":"manual","time":"2026-01-01T00:00:00Z"` + metadata + `}' $(git write-tree))
		git update-ref refs/ward/manual/$id $id; rm "$GIT_INDEX_FILE"; echo $id`)
}

func TestMigratedPointKeepsIDAndRestoresCheckoutBytes(t *testing.T) {
	p := newGitProject(t, `git config filter.r.clean 'tr a-y b-z'; git config filter.r.smudge 'tr b-z a-y'; git config filter.lost.clean cat
		git config filter.lost.smudge false; git config filter.lost.required true
		printf '* text=auto\n*.r filter=r\n*.bat eol=crlf\n*.lost filter=lost\n' > .gitattributes; echo abc | tee a.r a.lost; printf 'x\r\n' | tee a.bat same`+commitAll+`
		git worktree add -q --no-checkout ../linked; echo w > ../linked/w; echo u > untracked; echo A=1 > .env; git update-ref refs/ward/foreign HEAD`)
	id, linked := p.createLegacyPoint("", ""), p.openSubdirectory("../linked")
	p.runShell("git pack-refs --all")
	linkedID := linked.createLegacyPoint("", `,"worktree":"linked"`)
	p.runShell("echo def | tee a.r a.lost; rm a.bat untracked; echo '* text=auto' > .gitattributes")

	listed := p.mustListPoints()
	require.Len(t, listed, 1)
	assert.Equal(t, id, listed[0].ID)
	assert.Equal(t, Repairs{MigratedPoints: 2}, p.TakeRepairs())
	assert.Equal(t, "refs/ward/foreign", p.runShell("git for-each-ref --format='%(refname)' refs/ward; git gc -q --prune=now"))
	assert.Equal(t, linkedID, linked.mustListPoints()[0].ID)
	plan := p.mustRestore(listed[0])
	assert.Empty(t, plan.Retained, "the old point could not hold .env")
	assert.Equal(t, []Omission{{"a.lost", Unavailable}}, plan.Skipped)
	assert.Equal(t, "abc\nx\r\nx\r\nu", p.runShell("cat a.r a.bat same untracked"))
}

func TestS34MigrationRemovesCorruptRefsAndObjects(t *testing.T) {
	p := newGitProject(t, "echo 1 > a"+commitAll+"git clone -q . ../upstream; git remote add origin ../upstream; cd ../upstream; echo up > b"+commitAll)
	var ids []string
	for i := range 3 {
		p.writeFile("notes", fmt.Sprint(i))
		ids = append(ids, p.createLegacyPoint("", ""))
	}
	getLoosePath := func(id string) string { return filepath.Join(p.dir, ".git/objects", id[:2], id[2:]) }
	truncateFile(t, p.resolvePath(".git/refs/ward/manual/"+ids[0]), 0)
	truncateFile(t, getLoosePath(ids[1]), 0)
	truncateFile(t, getLoosePath(p.runShell("git rev-parse "+ids[2]+":notes")), 10)

	require.Len(t, p.mustListPoints(), 2)
	assert.Equal(t, Repairs{MigratedPoints: 2, CorruptPoints: 1, CorruptObjects: 2}, p.TakeRepairs())
	assert.NoDirExists(t, p.resolvePath(".git/refs/ward"))
	p.runShell("git fetch -q; git gc -q")
	recovered, err := p.FindPoint(t.Context(), ids[0])
	require.NoError(t, err)
	assert.Equal(t, "0", p.readPointFile(recovered, "notes"))
}

func TestMigrationKeepsRefsUntilCopyIsComplete(t *testing.T) {
	p := newGitProject(t, "echo 1 > a")
	id := p.createLegacyPoint("", "")
	obstacle := selectStore(p.home, nil, p.dir, len(id)/2).getPath(refDirectory, hashPath(p.dir))
	require.NoError(t, os.MkdirAll(filepath.Dir(obstacle), 0o700))
	require.NoError(t, os.WriteFile(obstacle, nil, 0o600))
	_, err := p.ListPoints(t.Context())
	require.ErrorContains(t, err, "migrate the restore points")
	assert.FileExists(t, p.resolvePath(".git/refs/ward/manual/"+id))
	require.NoError(t, os.Remove(obstacle))
	assert.Len(t, p.mustListPoints(), 1)
}

func TestMigrationMovesOldPrivateRepository(t *testing.T) {
	p := newPlainProject(t)
	gitDir := filepath.Join(p.home, "points", hashPath(p.dir)+".git")
	p.runShell(`printf 'a\r\n' > a; git init -q --bare ` + gitDir)
	id := p.createLegacyPoint("export GIT_DIR="+gitDir+" GIT_WORK_TREE=.; ", "")
	p.runShell("rm a")
	point, err := p.FindPoint(t.Context(), id)
	require.NoError(t, err)
	assert.NoDirExists(t, gitDir)
	p.mustRestore(point)
	assert.Equal(t, "a\r\n", p.readFile("a"))
}
