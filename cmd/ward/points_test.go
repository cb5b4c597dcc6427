package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// withGit adds git to the PATH of the fixture's commands.
func (f fixture) withGit() fixture {
	git, err := exec.LookPath("git")
	require.NoError(f.t, err)
	f.env = append(f.env, "PATH="+filepath.Dir(git))
	return f
}

func TestSnapshotDiffAndRestore(t *testing.T) {
	for _, running := range []bool{false, true} {
		f, dir := newFixture(t).withGit(), t.TempDir()
		in := " -C " + dir
		write := func(name, content string) {
			require.NoError(t, os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
		}
		read := func(name string) string {
			content, _ := os.ReadFile(filepath.Join(dir, name))
			return string(content)
		}
		if running {
			f.runWard(0, "up -d")
		}
		assert.Contains(t, f.runWard(0, "points"+in), "No restore points")
		write("a", "one\n")
		write("b", "one\n")
		id := strings.TrimSpace(f.runWard(0, "snapshot"+in))
		require.Regexp(t, "^[0-9a-f]{40}$", id)
		write("a", "two\n")
		write(".env", "A=1\n")
		require.NoError(t, os.Remove(filepath.Join(dir, "b")))

		assert.Contains(t, f.runWard(0, "diff "+id[:8]+in), "-one\n+two\n")
		assert.Contains(t, f.runWard(0, "restore "+id+in), "  a (modified since)\n  b (deleted since)\n")
		assert.Equal(t, "two\n", read("a"))
		assert.Contains(t, f.runWard(1, "restore abcdef --yes"+in), `no restore point "abcdef"`)
		assert.Contains(t, f.runWard(1, "restore "+id+" typo --yes"+in), "typo is neither")

		f.runWard(0, "restore "+id+" b --yes"+in)
		assert.Equal(t, "two\none\n", read("a")+read("b"))
		undo := regexp.MustCompile(`To undo: ward (.*)`).FindStringSubmatch(f.runWard(0, "restore "+id+" --yes"+in))
		assert.Equal(t, "one\n", read("a"))
		f.runWard(0, undo[1])
		assert.Equal(t, "two\nA=1\n", read("a")+read(".env"))
		assert.Regexp(t, `(?s)`+id[:12]+` .* manual .* restore \(before a restore\)`, f.runWard(0, "points"+in))
		require.NoError(t, os.Remove(filepath.Join(dir, ".env")))
		f.runWard(0, "restore .env --yes"+in)
		assert.Equal(t, "A=1\n", read(".env"))
	}
}

func TestSnapshotRequestIsServedOnlyForALocallyOpenedDirectory(t *testing.T) {
	f, opened, named := newFixture(t).withGit(), t.TempDir(), t.TempDir()
	f.runWard(0, "snapshot -C "+opened)
	f.runWard(0, "up -d")
	waitForMatch := func(pattern string) (match []string) {
		require.Eventually(t, func() bool {
			match = regexp.MustCompile(pattern).FindStringSubmatch(f.runWard(0, "get workspaces -o yaml"))
			return match != nil
		}, time.Minute, 300*time.Millisecond, pattern)
		return match
	}
	found := waitForMatch(`(?s)\n    name: (\S+).* host: (\S+).* path: (\S+).* count: 1`)
	require.NoError(t, os.WriteFile(filepath.Join(opened, "new"), nil, 0o600))
	f.runWard(0, "apply -f -",
		buildManifest("Workspace", found[1], "{host: "+found[2]+", path: "+found[3]+", snapshot: first}"),
		buildManifest("Workspace", "named", "{host: "+found[2]+", path: "+named+", snapshot: second}"))
	point := waitForMatch(`point: "?(\w+)"?\s+request: first`)[1]
	waitForMatch(`(?s)error: no local session.*request: second`)
	assert.Contains(t, f.runWard(0, "points -C "+opened), point[:12])
	assert.Contains(t, f.runWard(0, "points -C "+named), "No restore points")
}
