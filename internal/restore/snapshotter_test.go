package restore

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sys/unix"
)

const childVariable = "WARD_TEST_TAKE_POINTS"

// createPointsForever prints the ID of each point after creating it.
func createPointsForever(dir string) {
	snapshotter := NewSnapshotter(dir, filepath.Join(dir, ".git", "ward"), true)
	for i := 0; ; i++ {
		_ = os.WriteFile(filepath.Join(dir, "busy"), fmt.Append(nil, os.Getpid(), i), 0o600)
		result, err := snapshotter.CreatePoint(context.Background(), Request{Owner: "child", Limits: defaultLimits})
		if err != nil {
			panic(err)
		}
		fmt.Println(result.Point.ID)
	}
}

func TestSnapshotterLeavesRepositoryIntactWhenKilled(t *testing.T) {
	p := newGitProject(t, `git init -q nested; (cd nested; echo n > n`+commitAll+`echo dirty > n)
		git -c protocol.file.allow=always submodule -q add ./nested sub; echo a > a; echo u > busy; git add a; git commit -qm one; echo dirty > sub/n; echo staged > a; git add a
		for hook in reference-transaction post-index-change post-checkout; do printf '#!/bin/sh\ntouch hooked\n' > .git/hooks/$hook; chmod +x .git/hooks/$hook; done`)
	state := func() (all string) {
		for _, dir := range []string{".", "nested", "sub"} {
			all += p.openSubdirectory(dir).readGitState() + p.openSubdirectory(dir).runShell("git --no-optional-locks status --porcelain")
		}
		return all
	}
	before := state()
	var acknowledged []string
	for round := range 8 {
		child := exec.CommandContext(t.Context(), os.Args[0])
		child.Env = append(os.Environ(), childVariable+"="+p.dir)
		output, err := child.StdoutPipe()
		require.NoError(t, err)
		require.NoError(t, child.Start())
		lines := bufio.NewScanner(output)
		for range 1 + round {
			require.True(t, lines.Scan())
			acknowledged = append(acknowledged, lines.Text())
		}
		time.Sleep(time.Duration(round) * 70 * time.Microsecond) // so that the kill interrupts different steps
		require.NoError(t, child.Process.Kill())
		require.Error(t, child.Wait())
	}
	assert.Equal(t, before, state())
	p.assertFsckPasses()
	killed := p.open(p.dir, p.resolvePath(".git/ward"))
	killed.mustMaintain()
	killed.assertFsckPasses()
	var listed []string
	for _, point := range killed.mustListPoints() {
		listed = append(listed, point.ID)
	}
	assert.Subset(t, listed, acknowledged)
	assert.Equal(t, []Omission{{"nested", NestedRepository}, {"sub", Submodule}}, p.mustCreatePoint().Omitted.Named)
	assert.NoFileExists(t, p.resolvePath("hooked"))
}

func TestSnapshotterToleratesConcurrentGC(t *testing.T) {
	p := newGitProject(t, "echo a > a"+commitAll)
	gc := exec.CommandContext(t.Context(), "sh", "-ec", "for i in 1 2 3 4; do git gc -q; done")
	gc.Dir = p.dir
	done := make(chan error)
	go func() { done <- gc.Run() }()
	for taken := 1; ; taken++ {
		p.writeFile(fmt.Sprint("d", taken%7, "/f"), fmt.Sprint(taken))
		p.mustCreatePoint()
		select {
		case err := <-done:
			require.NoError(t, err)
			points, err := p.ListPoints(t.Context())
			require.NoError(t, err)
			assert.Len(t, points, taken)
			p.assertFsckPasses()
			return
		case <-time.After(2 * time.Millisecond):
		}
	}
}

func TestSnapshotterDoesNotRereadUnchangedFiles(t *testing.T) {
	p := newGitProject(t, ":")
	for i := range 1500 {
		p.writeFile(fmt.Sprintf("wide%d/%d", i%2*(i%50), i), "the same")
	}
	p.runShell(":" + commitAll)
	p.waitUntilIndexIsTrusted()
	for _, watch := range []bool{true, false} {
		p.Release()
		p.watch = watch
		p.runShell("git checkout -q wide0/0; touch -d 2099-01-01 .git/index")
		assert.Zero(t, p.createPointResult().ReadCount, "the first point reuses the index")
		p.writeFile("wide0/0", "changed")
		assert.Equal(t, 1, p.createPointResult().ReadCount)
		assert.True(t, p.createPointResult().Unchanged)
		p.requireMatchesGit()
	}
}

func TestSnapshotterRecoversFromEventQueueOverflow(t *testing.T) {
	p := newGitProject(t, "mkdir d; echo a > a; echo b > b; echo c > d/c"+commitAll)
	p.mustCreatePoint()
	for i := range 20000 {
		require.NoError(t, os.Chmod(p.resolvePath([]string{"a", "b"}[i%2]), 0o644))
	}
	p.runShell("echo changed > d/c; mkdir new; echo n > new/n")
	p.requireMatchesGit()
	p.writeFile("new/n", "watched")
	p.requireMatchesGit()
}

func TestSnapshotterFullScanDetectsMmapWrite(t *testing.T) {
	p := newGitProject(t, "echo before > mapped")
	file, err := os.OpenFile(p.resolvePath("mapped"), os.O_RDWR, 0)
	require.NoError(t, err)
	mapping, err := unix.Mmap(int(file.Fd()), 0, 6, unix.PROT_WRITE, unix.MAP_SHARED)
	require.NoError(t, err)
	defer func() { _, _ = unix.Munmap(mapping), file.Close() }()
	p.mustCreatePoint()
	copy(mapping, "after!")
	result, err := p.CreatePoint(t.Context(), Request{Owner: "test", Limits: defaultLimits, FullScan: true})
	require.NoError(t, err)
	assert.Equal(t, "after!\n", p.readPointFile(result.Point, "mapped"))
}

func TestSnapshotterOmitsLargeFilesAndKeepsCredentialsPrivate(t *testing.T) {
	key := "-----BEGIN " + "RSA PRIVATE KEY-----\n" + strings.Repeat("QUJD", 16) + "\n"
	p := newGitProject(t, "echo A=1 > tracked.env; head -c 2000000 /dev/zero > tracked.bin"+commitAll+"echo A=2 | tee tracked.env .env .env.local; echo A= > .env.example")
	p.limits.Quota = 10 << 20
	p.writeFile("deploy/server.pem", key)
	p.writeFile("parse.go", `const header = "-----BEGIN `+`RSA PRIVATE KEY-----"`)
	p.writeFile("huge", "")
	p.writeFile(".GIT/x", "fsck rejects this directory")
	require.NoError(t, os.Truncate(p.resolvePath("huge"), 50<<20))
	point := p.mustCreatePoint()
	assert.Equal(t, []string{".env.example", "parse.go", "tracked.bin", "tracked.env"}, p.listFiles(point))
	assert.Equal(t, []Omission{{".GIT", InvalidName}, {"huge", TooLarge}}, point.Omitted.Named)
	assert.Equal(t, []string{".env", ".env.local", "deploy/server.pem"}, p.listPrivateFiles(point))

	p.runShell("git add .env; git rm -qf --cached tracked.env")
	assert.Equal(t, []string{".env", ".env.example", "parse.go", "tracked.bin"}, p.listFiles(p.mustCreatePoint()))
	p.assertFsckPasses()
}

func TestSnapshotterKeepsCredentialsPrivateDespiteIndexFlags(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"--no-split-index", "--split-index"} {
		t.Run(format, func(t *testing.T) {
			p := newGitProject(t, "echo A=1 | tee a.env b.env conf"+commitAll+"git update-index "+format)
			p.mustCreatePoint()
			p.runShell(`git update-index --skip-worktree a.env; git update-index --assume-unchanged b.env conf
				echo A=hunter2 | tee a.env b.env .env; echo mine | tee conf new; head -c 2000000 /dev/zero > huge; git add -N .env huge new`)
			point := p.mustCreatePoint()
			assert.Equal(t, []Omission{{"huge", TooLarge}}, point.Omitted.Named)
			assert.Equal(t, []string{".env", "a.env", "b.env"}, p.listPrivateFiles(point))
			assert.Equal(t, []string{"conf", "new"}, p.listFiles(point))
			assert.Equal(t, "mine\nA=hunter2\n", p.readPointFile(point, "conf")+p.readPointFile(point, "a.env"))
			p.assertFsckPasses()
		})
	}
}

func TestSnapshotterDoesNotReuseOldManualPoint(t *testing.T) {
	p := newGitProject(t, "echo a > a")
	for _, owner := range []string{OwnerManual, OwnerUndo} {
		first, err := p.CreatePoint(t.Context(), Request{Owner: owner, Limits: defaultLimits})
		require.NoError(t, err)
		first.Point.Time = first.Point.Time.Add(-time.Hour)
		p.lastPoints[owner] = first.Point
		second, err := p.CreatePoint(t.Context(), Request{Owner: owner, Limits: defaultLimits})
		require.NoError(t, err)
		assert.NotEqual(t, first.Point.ID, second.Point.ID)
	}
}

func TestSnapshotterEnforcesQuota(t *testing.T) {
	p := newGitProject(t, "head -c 600 /dev/zero > a")
	p.limits.Quota = 1000
	p.mustCreatePoint()
	p.runShell("head -c 600 /dev/zero > b")
	assert.Equal(t, []Omission{{"b", OverQuota}}, p.mustCreatePoint().Omitted.Named)
	p.runShell("rm a")
	assert.Equal(t, []string{"b"}, p.listFiles(p.mustCreatePoint()))
}

func TestSnapshotterDoesNotReuseLatePoint(t *testing.T) {
	p := newGitProject(t, "echo a > a")
	late, err := p.CreatePoint(t.Context(), Request{Owner: "test", Reason: "before bash", Limits: defaultLimits, IsInTime: func() bool { return false }})
	require.NoError(t, err)
	found, err := p.FindPoint(t.Context(), late.Point.ShortID())
	require.NoError(t, err)
	assert.Contains(t, found.Label(), "late")
	assert.False(t, p.mustCreatePoint().Late)
}

func TestSnapshotterSupportsRepositoryLayouts(t *testing.T) {
	t.Parallel()
	const start = "mkdir -p a/deep b; echo 1 > a/deep/f; echo 2 > b/f; echo 3 > top"
	for name, test := range map[string]struct{ script, dir string }{
		"no commit":            {"git init -q", "."},
		"no git":               {":", "."},
		"an ignored directory": {"git init -q; echo a > .gitignore", "a"},
		"a subdirectory":       {"git init -q" + commitAll, "a/deep"},
		"a linked worktree":    {"git init -q" + commitAll + "git worktree add -q linked", "linked"},
		"SHA-256":              {"git init -q --object-format=sha256" + commitAll, "."},
		"sparse":               {"git init -q" + commitAll + "git sparse-checkout set a", "."},
		"a sparse index":       {"git init -q" + commitAll + "git sparse-checkout set --sparse-index a", "."},
	} {
		t.Run(name, func(t *testing.T) {
			outer := newPlainProject(t)
			outer.runShell(start + "; " + test.script)
			p := outer.openSubdirectory(test.dir)
			p.runShell(`printf 'mine\r\n' > new; chmod +x new`)
			point := p.mustCreatePoint()
			if strings.Contains(name, "sparse") {
				assert.Equal(t, []string{"a/deep/f", "new", "top"}, p.listFiles(point))
			}
			for _, method := range restoreMethods {
				p.runShell("rm new")
				plan := p.mustPlan(point)
				require.Len(t, plan.Write, 1)
				method(p, plan)
				assert.Equal(t, "mine\r\n", p.readFile("new"))
				assert.Equal(t, point.Tree, p.mustCreatePoint().Tree)
			}
			listed, err := p.ListOwnPoints(t.Context())
			require.NoError(t, err)
			assert.Equal(t, point.ID, listed[0].ID)
			p.mustMaintain()
			assert.NoFileExists(t, point.root.store.getPath(alternatesFile))
			p.runStoreGit(point, "fsck", "--strict")
			if name == "no git" {
				assert.NoDirExists(t, p.resolvePath(".git"))
			}
		})
	}
}

func TestSnapshotterKeepsPointsAfterGitInit(t *testing.T) {
	t.Parallel()
	for _, format := range []string{"sha1", "sha256"} {
		t.Run(format, func(t *testing.T) {
			p := newPlainProject(t)
			p.runShell("printf early | tee a same")
			early := p.mustCreatePoint()
			p.runShell("git init -q --object-format=" + format + "; echo late > a")
			p.requireMatchesGit()
			assert.Len(t, p.mustListPoints(), 2)
			assert.Len(t, p.mustRestore(early).Write, 1)
			assert.Equal(t, "early", p.readFile("a"))
		})
	}
}

func TestSnapshotterDetectsReplacedDirectory(t *testing.T) {
	p := newGitProject(t, "mkdir w; echo a > w/a").openSubdirectory("w")
	p.mustCreatePoint()
	p.runShell("cd ..; rm -r w; mkdir w; echo b > w/b")
	assert.Equal(t, []string{"w/b"}, p.listFiles(p.mustCreatePoint()))
}

func TestSnapshotterRejectsHomeDirectory(t *testing.T) {
	for _, dir := range []string{os.Getenv("HOME"), "/"} {
		assert.ErrorContains(t, NewSnapshotter(dir, t.TempDir(), false).validateDirectory(), "home directory")
	}
	_, err := NewSnapshotter(os.Getenv("HOME"), t.TempDir(), false).CreatePoint(t.Context(), Request{Owner: OwnerManual, Limits: defaultLimits})
	assert.ErrorContains(t, err, "home directory")
}

func TestSnapshotterIgnoresGitEnvironment(t *testing.T) {
	p := (&project{t: t, limits: defaultLimits}).open(t.TempDir(), t.TempDir())
	p.runShell("git init -q; echo a > a")
	elsewhere := t.TempDir()
	t.Setenv("GIT_DIR", elsewhere)
	t.Setenv("GIT_INDEX_FILE", filepath.Join(elsewhere, "index"))
	assert.Equal(t, []string{"a"}, p.listFiles(p.mustCreatePoint()))
	assert.Empty(t, describeFiles(t, elsewhere))
}

func TestDeletePointsSupportsDeletedDirectories(t *testing.T) {
	p := newGitProject(t, "mkdir sub plain; echo plain > .gitignore; echo a | tee sub/a plain/a"+commitAll+"git worktree add -q linked")
	linked, sub, plain := p.openSubdirectory("linked").mustCreatePoint(), p.openSubdirectory("sub"), p.openSubdirectory("plain")
	sub.mustCreatePoint()
	plain.mustCreatePoint()
	p.runShell("git worktree remove linked; rm -r sub plain")
	points, err := p.ListOrphanedPoints(t.Context())
	require.NoError(t, err)
	require.Len(t, points, 1)
	assert.Equal(t, linked.ID, points[0].ID)
	for _, deleted := range []*project{sub, plain} {
		own, err := deleted.ListOwnPoints(t.Context())
		require.NoError(t, err)
		require.Len(t, own, 1)
		_, err = MeasureDiskUsage(t.Context(), own)
		require.NoError(t, err)
		require.NoError(t, deleted.DeletePoints(t.Context(), own))
	}
	require.NoError(t, p.DeletePoints(t.Context(), points))
	plain.mustMaintain()
	assert.Empty(t, p.runShell("ls "+p.home+"/points"))
}

func TestSnapshotterEvictsLastPoints(t *testing.T) {
	p := newGitProject(t, "echo a > a")
	first := p.mustCreatePoint()
	p.writeFile("a", "changed")
	second := p.mustCreatePoint()
	require.NoError(t, p.DeletePoints(t.Context(), []Point{first}))
	assert.Len(t, p.lastPoints, 1)
	require.NoError(t, p.DeletePoints(t.Context(), []Point{second}))
	assert.Empty(t, p.lastPoints)

	p.mustCreatePoint()
	p.Release()
	assert.Empty(t, p.lastPoints)
}
