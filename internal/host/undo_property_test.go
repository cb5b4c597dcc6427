package host

import (
	"flag"
	"fmt"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/restore/undo"
)

var undoSeedCount = flag.Uint64("undo-seeds", 4, "the number of seeds of TestUndoRestoresExactTreeAfterRandomChanges")

// fileTree maps each path outside .git, of a directory too, to its mode and content.
type fileTree map[string]string

func readTree(t *testing.T, dir string) fileTree {
	t.Helper()
	tree := fileTree{}
	require.NoError(t, filepath.Walk(dir, func(path string, info fs.FileInfo, err error) error {
		if err != nil || path == dir {
			return err
		} else if info.Name() == ".git" {
			return filepath.SkipDir
		}
		var content []byte
		var target string
		if info.Mode().IsRegular() {
			content, err = os.ReadFile(path)
		} else if !info.IsDir() {
			target, err = os.Readlink(path)
		}
		tree[path[len(dir)+1:]] = fmt.Sprintf("%s %q", info.Mode(), string(content)+target)
		return err
	}))
	return tree
}

// treeMutator makes random changes in a directory.
type treeMutator struct {
	t      *testing.T
	dir    string
	random *rand.Rand
}

func pickRandom[T any](random *rand.Rand, items ...T) T { return items[random.IntN(len(items))] }

// clearPath returns a random absolute path with nothing at it. It replaces any file above it by a directory.
func (m treeMutator) clearPath() string {
	path := m.dir
	for range m.random.IntN(3) {
		path = filepath.Join(path, pickRandom(m.random, "a", "b", "local"))
		if info, err := os.Lstat(path); err != nil || !info.IsDir() {
			require.NoError(m.t, os.RemoveAll(path))
			require.NoError(m.t, os.Mkdir(path, pickRandom[fs.FileMode](m.random, 0o755, 0o700)))
		}
	}
	path = filepath.Join(path, pickRandom(m.random, "a", "b", "c.txt", "d.log", ".env", "two words", "ü\n*", "-rf"))
	require.NoError(m.t, os.RemoveAll(path))
	return path
}

// pickPath returns the absolute path of a random entry whose mode starts with one of kinds, or "" if there is none.
func (m treeMutator) pickPath(kinds string) string {
	tree := readTree(m.t, m.dir)
	maps.DeleteFunc(tree, func(path, state string) bool {
		return !strings.Contains(kinds, state[:1]) || strings.HasPrefix(path, ".git") || strings.HasPrefix(path, "user-")
	})
	if len(tree) == 0 {
		return ""
	}
	return filepath.Join(m.dir, pickRandom(m.random, slices.Sorted(maps.Keys(tree))...))
}

func (m treeMutator) writeRandomContent(path string) {
	content := fmt.Sprintf(pickRandom(m.random, "%d\nline\n", "%d\r\nline\r\n", "\uFEFF%d\r\nmixed\n", "%d\x00\xff"), m.random.Int())
	require.NoError(m.t, os.WriteFile(path, []byte(content), 0o644))
}

func (m treeMutator) mutate() {
	file, entry := m.pickPath("-"), m.pickPath("-dL")
	switch operation := m.random.IntN(10); {
	case operation == 0 && entry != "":
		require.NoError(m.t, os.RemoveAll(entry))
	case operation <= 2 && entry != "":
		aside := filepath.Join(m.dir, "aside")
		require.NoError(m.t, os.Rename(entry, aside))
		require.NoError(m.t, os.Rename(aside, m.clearPath()))
	case operation == 3 && file != "":
		require.NoError(m.t, os.Chmod(file, pickRandom[fs.FileMode](m.random, 0o600, 0o640, 0o644, 0o700, 0o755)))
	case operation == 4 && file != "":
		m.writeRandomContent(file)
	case operation == 5:
		require.NoError(m.t, os.Symlink(pickRandom(m.random, "a", "c.txt", "../missing"), m.clearPath()))
	case operation == 6:
		require.NoError(m.t, os.Mkdir(m.clearPath(), 0o755))
	default:
		m.writeRandomContent(m.clearPath())
	}
}

func TestUndoRestoresExactTreeAfterRandomChanges(t *testing.T) {
	for seed := range *undoSeedCount {
		t.Run(fmt.Sprint("seed", seed), func(t *testing.T) { checkRandomUndos(t, seed) })
	}
}

func checkRandomUndos(t *testing.T, seed uint64) {
	f := newPointFixture(t, `printf '*.log\nlocal/\n' > .gitignore; echo '* text=auto' > .gitattributes; mkdir a; echo 0 | tee a/c.txt b`+commitScript)
	f.setPointPolicy(func(p *v1alpha1.RestorePointPolicy) { p.Keep = 5 })
	random := rand.New(rand.NewPCG(seed, seed))
	mutator := treeMutator{t: t, dir: f.info.Dir, random: random}
	requireTree := func(expected fileTree, step string) {
		actual := readTree(t, f.info.Dir)
		for _, path := range slices.Concat(slices.Sorted(maps.Keys(expected)), slices.Sorted(maps.Keys(actual))) {
			require.Equal(t, expected[path], actual[path], "%q %s", path, step)
		}
	}
	// earlierStates are the expected results of consecutive undos, last first. A change by the user invalidates them.
	var earlierStates []fileTree
	for turn := range 6 {
		for range random.IntN(2) * (1 + random.IntN(4)) {
			mutator.mutate()
			earlierStates = nil
		}
		f.beginTurn(":", fmt.Sprint("Turn ", turn))
		beforeTurn, beforeStep := readTree(t, f.info.Dir), fileTree{}
		// writeAsUser writes a file that every undo must leave as it is.
		writeAsUser := func(path string) {
			mutator.writeRandomContent(path)
			name := path[len(f.info.Dir)+1:]
			for _, state := range append(slices.Clone(earlierStates), beforeTurn, beforeStep) {
				state[name] = readTree(t, f.info.Dir)[name]
			}
		}
		for step := range 1 + random.IntN(3) {
			beforeStep = readTree(t, f.info.Dir)
			finish := f.beginCall("Bash", map[string]string{"command": "./script"})
			for range 1 + random.IntN(4) {
				mutator.mutate()
			}
			mutator.writeRandomContent(filepath.Join(f.info.Dir, "progress")) // so that no step or turn is without effect
			if finish(); random.IntN(3) == 0 {
				writeAsUser(filepath.Join(f.info.Dir, fmt.Sprint("user-", step)))
			}
		}
		f.Points.WaitForJobs()
		f.Sweep()
		afterTurn := readTree(t, f.info.Dir)
		earlierStates = append(earlierStates, beforeTurn)

		if random.IntN(2) == 0 {
			plan := f.applyUndo(undo.Request{IsStep: true})
			requireTree(beforeStep, "after undoing a step")
			f.reverseUndo(plan)
			requireTree(afterTurn, "after reversing the undo of a step")
		}
		var plans []*undo.Plan
		for range 1 + random.IntN(min(2, len(earlierStates))) {
			plans = append(plans, f.applyUndo(undo.Request{}))
			requireTree(earlierStates[len(earlierStates)-len(plans)], "after undoing a turn")
		}
		if random.IntN(4) == 0 {
			earlierStates = earlierStates[:len(earlierStates)-len(plans)]
			continue
		}
		for _, plan := range slices.Backward(plans) {
			f.reverseUndo(plan)
		}
		requireTree(afterTurn, "after reversing the undos")
	}
}
