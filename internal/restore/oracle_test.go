package restore

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// mutate applies one random change that is typical of agents. Many fail without effect, such as a rename onto a directory.
func (p *project) mutate(random *rand.Rand) string {
	pick := func(options ...string) string { return options[random.IntN(len(options))] }
	path := func() string {
		name := func() string { return pick("a", "a.b", "a-b", "a0", "b", "build", "x.log", "é è", "t.txt") }
		return filepath.Join(pick("", name()), pick("", "", name()), name())
	}
	one, other := path(), path()
	write := func(name, content string) {
		_ = os.MkdirAll(filepath.Dir(p.resolvePath(name)), 0o755)
		_ = os.WriteFile(p.resolvePath(name), []byte(content), 0o644)
	}
	kind := pick("write", "write", "write", "write", "rewrite", "remove", "move", "move", "chmod", "symlink", "link", "ignore", "attributes", "git", "git")
	switch kind {
	case "write":
		write(one, strings.Repeat(fmt.Sprint(random.IntN(9), pick("\n", "\r\n")), random.IntN(3)))
	case "rewrite":
		if info, err := os.Stat(p.resolvePath(one)); err == nil && info.Mode().IsRegular() {
			write(one, strings.Repeat(pick("x", "y"), int(info.Size())))
			_ = os.Chtimes(p.resolvePath(one), info.ModTime(), info.ModTime())
		}
	case "remove":
		_ = os.RemoveAll(p.resolvePath(one))
	case "move":
		_ = os.Rename(p.resolvePath(one), p.resolvePath(other))
	case "chmod":
		if info, err := os.Lstat(p.resolvePath(one)); err == nil && info.Mode().IsRegular() {
			_ = os.Chmod(p.resolvePath(one), info.Mode()^[]os.FileMode{0o100, 0o044}[random.IntN(2)])
		}
	case "symlink":
		_ = os.Symlink(pick(".", "nowhere"), p.resolvePath(one)) // no symlink loop, behind which git keeps deleted files
	case "link":
		_ = os.Link(p.resolvePath(one), p.resolvePath(other))
	case "ignore":
		write(filepath.Join(filepath.Dir(one), ignoreFile), pick("", "*.log\n", "build/\n", "/a\n!a.b\n", "a*\n!a0\n", "!x.log\n"))
	case "attributes":
		write(filepath.Join(filepath.Dir(one), attributesFile), pick("", "*.md text\n"))
	case "git":
		kind = pick("git add -A", "git add -f '"+one+"'", "git add -N '"+one+"'", "git rm -rq --cached '"+one+"'", "git commit -qam work",
			"git reset -q --hard", "git stash -uq", "git status", "echo b > .git/info/exclude", ": > .git/info/exclude")
		p.runShell(kind + " || :")
	}
	return fmt.Sprint(kind, " ", one, " ", other)
}

func TestSnapshotterMatchesGitAfterRandomChanges(t *testing.T) {
	t.Parallel()
	seeds, rounds := 6, 40
	if _, err := fmt.Sscan(os.Getenv("WARD_ORACLE_SEEDS"), &seeds); err == nil {
		rounds = 80
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			p := newGitProject(t, []string{":", "git config index.version 4", "git config core.autocrlf input"}[seed%3])
			p.watch = seed%4 != 3
			random := rand.New(rand.NewPCG(uint64(seed), 0))
			var history []string
			var points []Point
			var states []map[string]string
			for range rounds {
				for range 1 + random.IntN(8) {
					history = append(history, p.mutate(random))
				}
				points = append(points, p.requireMatchesGit(strings.Join(history[max(0, len(history)-12):], "\n")))
				states = append(states, describeFiles(t, p.dir))
			}
			p.mustMaintain()
			p.assertFsckPasses()
			for i, point := range points {
				// Ignored files in a directory named build are not held.
				isInBuild := func(path, _ string) bool { return strings.Contains(path, "/build/") }
				directory := t.TempDir()
				require.NoError(t, point.Export(t.Context(), directory, ExportOptions{IncludePrivate: true}))
				exported := describeFiles(t, directory)
				maps.DeleteFunc(exported, isInBuild)
				maps.DeleteFunc(states[i], isInBuild)
				require.Equal(t, states[i], exported, "point %d", i)
			}
		})
	}
}

func TestSnapshotterMatchesGitInEdgeCases(t *testing.T) {
	t.Parallel()
	const start = "mkdir -p src/deep out; echo one > src/deep/a; echo two > b; echo o > out/o; echo out/ > .gitignore" + commitAll + "echo u > src/u"
	for name, steps := range map[string][]string{
		"same size and time":         {"touch -r b .git/then; echo six > b; touch -r .git/then b", "echo ten > b; touch -r .git/then b"},
		"a moved directory":          {"mv src lib", "echo new > lib/deep/a", "mv lib/deep top; mkdir lib/deep", "echo x > top/a; echo y > lib/deep/a"},
		"swapped directories":        {"mkdir p; echo p > p/a", "mv p t; mv src p; mv t src", "echo z > p/deep/a; echo z > src/a"},
		"a directory moved out":      {"mv src out/src", "echo gone > out/src/u", "mv out/src src", "echo back > src/deep/a"},
		"a changed .gitignore":       {": > .gitignore", "echo p > out/o", "echo src > .gitignore", "echo two > src/deep/a; echo n > src/new"},
		"conditional excludes":       {`echo '*.yml' > .git/mine; git config -f .git/more core.excludesFile "$PWD/.git/mine"; git config includeIf.gitdir:/.path more; echo s > db.yml`},
		"a forced add":               {"git add -f out/o", "echo p > out/o; echo q > out/q", "git rm -qf --cached out/o"},
		"a hard link":                {"ln b out/b; echo by one name > b", "echo by the other > out/b", "ln src/u v; echo new > v"},
		"a directory becomes a file": {"rm -r src; echo f > src", "rm src; ln -s out src", "rm src; mkdir src; echo d > src/d"},
		"a filter":                   {"git config filter.up.clean 'tr a-z A-Z'; echo '*.up filter=up' > .gitattributes; echo a > x.up", "echo b > x.up", "rm .gitattributes"},
		"line ends":                  {`printf 'a\r\n' > old; git add old`, `echo '* text=auto' > .gitattributes; printf 'b\r\n' > old; printf 'c\r\n' > new`},
		"no file modes":              {"git config core.fileMode false; chmod +x b src/u", "git config core.fileMode true"},
		"a split index":              {"git update-index --split-index; git add -f out/o", "echo p > out/o"},
		"a conflict":                 {"git checkout -qb x; echo x > b; git commit -qam x; git checkout -q main; echo y > b; git commit -qam y; git merge x || :"},
		"points that were deleted":   {`rm -r "$(cat .git/home)/points"; echo n > b`},
		"a very large file":          {"echo > big; git add big; head -c 17000000 /dev/zero > big"},
	} {
		t.Run(name, func(t *testing.T) {
			p := newGitProject(t, start)
			p.writeFile(".git/home", p.home)
			p.requireMatchesGit()
			for _, step := range steps {
				p.runShell(step)
				p.mustCreatePoint()
				p.assertFsckPasses() // before the oracle adds any object that the point lacks
				p.requireMatchesGit(step)
			}
		})
	}
}
