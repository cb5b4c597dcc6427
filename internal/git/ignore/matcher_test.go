package ignore

import (
	"io/fs"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/git"
)

type fixture struct {
	*testing.T
	dir   string
	cache *git.TrackedPathCache
}

func newRepository(t *testing.T) fixture {
	t.Helper()
	dir, err := filepath.EvalSymlinks(t.TempDir())
	require.NoError(t, err)
	t.Setenv("HOME", dir)
	t.Setenv("XDG_CONFIG_HOME", filepath.Join(dir, "xdg"))
	t.Setenv("GIT_CONFIG_SYSTEM", os.DevNull)
	t.Setenv("GIT_CONFIG_GLOBAL", filepath.Join(dir, "gitconfig"))
	r := fixture{t, filepath.Join(dir, "repo"), new(git.TrackedPathCache)}
	r.writeFile("../gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
	r.writeFile("README", "")
	r.runGit("init", "-q")
	return r
}

func (r fixture) openMatcher(path string) *Matcher {
	matcher, err := Open(filepath.Join(r.dir, path), r.cache)
	require.NoError(r, err)
	return matcher
}

func (r fixture) writeFile(path, content string) {
	path = filepath.Join(r.dir, path)
	require.NoError(r, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(r, os.WriteFile(path, []byte(content), 0o600))
}

func (r fixture) createFiles(paths ...string) {
	for _, path := range paths {
		r.writeFile(path, "")
	}
}

func (r fixture) runGit(args ...string) {
	out, err := exec.CommandContext(r.Context(), "git", append([]string{"-C", r.dir}, args...)...).CombinedOutput()
	require.NoError(r, err, "%s", out)
}

// compareWithGit compares the result for every file with git check-ignore, and returns the ignored files.
func (r fixture) compareWithGit(context string) []string {
	var all, actual []string
	matchers := map[string]*Matcher{".": r.openMatcher(".")}
	require.NoError(r, fs.WalkDir(os.DirFS(r.dir), ".", func(path string, entry fs.DirEntry, err error) error {
		switch matcher := matchers[filepath.Dir(path)]; {
		case err != nil || path == ".":
		case path == ".git" && entry.IsDir():
			return fs.SkipDir
		case entry.IsDir():
			matchers[path], err = matcher.Enter(entry.Name())
		default:
			if all = append(all, path); matcher.IsIgnored(entry.Name(), false) {
				actual = append(actual, path)
			}
		}
		return err
	}))
	check := exec.CommandContext(r.Context(), "git", "-C", r.dir, "check-ignore", "--stdin", "-z")
	check.Stdin = strings.NewReader(strings.Join(all, "\x00"))
	out, err := check.Output()
	if check.ProcessState.ExitCode() != 1 { // Exit status 1 means that no file is ignored.
		require.NoError(r, err)
	}
	assert.ElementsMatch(r, strings.FieldsFunc(string(out), func(c rune) bool { return c == 0 }), actual, "%q", context)
	return actual
}

func TestMatcherPatternsMatchGit(t *testing.T) {
	r := newRepository(t)
	r.createFiles("a.log", "A.LOG", "b.txt", "é", "x", "-", "]", "#c", "!d", "e ", "{a,b}", "a/x", "a/a.log", "a/b/x", "a/b/c/b.txt", "b/a/x", "c/a", "c/7")
	patterns := []string{
		"*.log", "!a.log", "/x", "x", "a/", "a", "!a/", "a/*", "a/**", "**/a", "**/a/", "a/**/x", "**", "*", "!*/", "/*", "!/a", "a/**/",
		"*/x", "a/b", "!x", "?", "??", "[a-c].*", "[!a]*", "[^a-w]", "[]]", "[a-]", "[[:digit:]]", "[[:upper:]]*", "[[:nope:]]", "[a", `x\`,
		"#c", `\#c`, `\!d`, `e\ `, "x  ", "{a,b}", "**.txt", "***/x", "a[/]x", "/", "!", "b/", "*a*a*a*a*a*a*a*a*b", `[\]]`, "!**/b/**",
	}
	total := 0
	for _, pattern := range patterns {
		r.writeFile(".gitignore", pattern+"\n")
		total += len(r.compareWithGit(pattern))
	}
	require.Greater(t, total, 100)
	random := rand.New(rand.NewPCG(1, 2))
	pick := func() string {
		return strings.Join([]string{patterns[random.IntN(len(patterns))], patterns[random.IntN(len(patterns))], patterns[random.IntN(len(patterns))]}, "\n")
	}
	for range 100 {
		root, nested := pick(), pick()
		r.writeFile(".gitignore", root)
		r.writeFile("a/.gitignore", nested)
		r.compareWithGit(root + "\n-- a/.gitignore:\n" + nested)
	}
}

func TestMatcherSourcesAndTrackedFilesMatchGit(t *testing.T) {
	r := newRepository(t)
	r.createFiles("global", "info", "back", "other", "UPPER.tmp", "upper.TMP", "kept.tmp", "out/kept", "out/new", "sub/a.tmp", "sub/rules")
	r.writeFile("../xdg/git/ignore", "global\nback\n")
	r.writeFile(".git/info/exclude", "info\n!back\n")
	r.writeFile(".gitignore", "\ufeff*.tmp\r\nout/\r\n")
	r.runGit("config", "core.ignoreCase", "false")
	r.runGit("add", "-f", "kept.tmp", "out/kept", ".gitignore")
	assert.ElementsMatch(t, []string{"global", "info", "UPPER.tmp", "out/new", "sub/a.tmp"}, r.compareWithGit("defaults"))
	assert.False(t, r.openMatcher(".").IsIgnored("out", true), "it holds a tracked file")
	assert.True(t, r.openMatcher("sub").IsIgnored("a.tmp", false), "a parent's rules count")

	r.runGit("commit", "-qm", "First")
	r.runGit("worktree", "add", "-q", "../linked")
	linked := fixture{t, filepath.Join(r.dir, "../linked"), r.cache}
	linked.createFiles("info", "out/new")
	assert.ElementsMatch(t, []string{"info", "out/new"}, linked.compareWithGit("a linked worktree"))

	r.writeFile("../gitconfig", "[include]\npath = more\n")
	r.writeFile("../more", "[core]\nexcludesfile = ~/excludes\n")
	r.writeFile("../excludes", "other\n")
	r.runGit("config", "core.ignoreCase", "true")
	r.runGit("update-index", "--index-version", "4")
	assert.ElementsMatch(t, []string{"other", "info", "UPPER.tmp", "upper.TMP", "out/new", "sub/a.tmp"}, r.compareWithGit("configured"))
}

func TestEnterUsesNestedRepositoryRules(t *testing.T) {
	r := newRepository(t)
	r.writeFile(".gitignore", "*.log\n")
	r.runGit("init", "-q", "inner")
	r.writeFile("inner/.git/info/exclude", "local\n")
	child, err := r.openMatcher(".").Enter("inner")
	require.NoError(t, err)
	assert.False(t, child.IsIgnored("a.log", false))
	assert.True(t, child.IsIgnored("local", false))
}

func TestMatcherDetectsIndexChange(t *testing.T) {
	r := newRepository(t)
	r.writeFile(".gitignore", "*.log\n")
	r.createFiles("a.log")
	r.runGit("add", "README")
	assert.True(t, r.openMatcher(".").IsIgnored("a.log", false))
	r.runGit("add", "-f", "a.log")
	assert.False(t, r.openMatcher(".").IsIgnored("a.log", false))
}

func TestMatcherEvaluatesIncludeIf(t *testing.T) {
	r := newRepository(t)
	r.createFiles("notes.private", "notes.md")
	r.writeFile("../work", "[core]\nexcludesFile = ~/work-ignores\n")
	r.writeFile("../work-ignores", "*.private\n")
	r.writeFile("../gitconfig", "[includeIf \"gitdir:"+r.dir+"/\"]\npath = work\n")
	assert.Equal(t, []string{"notes.private"}, r.compareWithGit("condition is true"))
	r.writeFile("../gitconfig", "[includeIf \"gitdir:/elsewhere/\"]\npath = work\n")
	assert.Empty(t, r.compareWithGit("condition is false"))
}

func TestOpenAppliesUserExcludesOutsideRepository(t *testing.T) {
	r := newRepository(t)
	r.writeFile("../plain/.gitignore", "local\n")
	r.writeFile("../gitconfig", "[core]\nexcludesFile = ~/excludes\n")
	r.writeFile("../excludes", "global\n")
	r.writeFile("../plain/.git", "gitdir: missing\n")
	matcher := r.openMatcher("../plain")
	for name, expected := range map[string]bool{"local": true, "global": true, "other": false} {
		assert.Equal(t, expected, matcher.IsIgnored(name, false), name)
	}
}
