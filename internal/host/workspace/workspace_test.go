package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/redact"
)

type fixture struct {
	testing.TB
	*Workspace
}

// newFixture opens a workspace through a symbolic link. Its parent directory contains a file named outside.
func newFixture(tb testing.TB, files map[string]string) fixture {
	tb.Helper()
	base := tb.TempDir()
	tb.Setenv("HOME", base)
	tb.Setenv("XDG_CONFIG_HOME", base)
	files["../outside"] = "needle"
	for path, content := range files {
		path = filepath.Join(base, "real", path)
		require.NoError(tb, os.MkdirAll(filepath.Dir(path), 0o700))
		require.NoError(tb, os.WriteFile(path, []byte(content), 0o600))
	}
	require.NoError(tb, os.Symlink("real", filepath.Join(base, "alias")))
	return openFixture(tb, filepath.Join(base, "alias"))
}

func openFixture(tb testing.TB, dir string, hidden ...string) fixture {
	tb.Helper()
	w, err := Open(dir, redact.New(), hidden...)
	require.NoError(tb, err)
	tb.Cleanup(func() { assert.NoError(tb, w.Close()) })
	return fixture{tb, w}
}

// callTool returns a tool's result or error. pairs alternates argument names and values.
func (f fixture) callTool(tool string, pairs ...any) string {
	args := map[string]any{}
	for i := 0; i < len(pairs); i += 2 {
		args[fmt.Sprint(pairs[i])] = pairs[i+1]
	}
	raw, err := json.Marshal(args)
	require.NoError(f, err)
	text, err := f.CallTool(f.Context(), tool, raw)
	if err != nil {
		return "error: " + err.Error()
	}
	return text
}

func (f fixture) runGit(args ...string) string {
	args = append([]string{"-C", f.dir, "-c", "user.name=Test", "-c", "user.email=test@example.com"}, args...)
	out, err := exec.CommandContext(f.Context(), "git", args...).CombinedOutput()
	require.NoError(f, err, "%s", out)
	return strings.TrimSpace(string(out))
}

func TestReadReturnsNumberedLines(t *testing.T) {
	f := newFixture(t, map[string]string{
		"a b/c.txt": "\ufeffone\r\ntwo\r\nthree", "wide": "\xff\xfeh\x00i\x00", "empty": "", "long": strings.Repeat(strings.Repeat("é", 5000)+"\n", 9),
	})
	for _, path := range []string{"a b/c.txt", "./a b/../a b/c.txt", f.dir + "/a b/c.txt", f.alias + "/a b/c.txt"} {
		assert.Equal(t, "1\tone\n2\ttwo\n3\tthree", f.callTool("read", "path", path))
	}
	assert.Equal(t, "2\ttwo\n[3 lines in all; go on with offset 3]", f.callTool("read", "path", "a b/c.txt", "offset", "2", "limit", 1))
	assert.Equal(t, "error: a b/c.txt has only 3 lines", f.callTool("read", "path", "a b/c.txt", "offset", 4))
	assert.Equal(t, "1\thi", f.callTool("read", "path", "wide"))
	assert.Equal(t, "[empty file]", f.callTool("read", "path", "empty"))
	assert.Contains(t, f.callTool("read", "path", "long"), "é…\n[9 lines in all; go on with offset 4]")

	path, text, err := f.ReadLines(f.alias+"/a b/c.txt", 2, 0)
	require.NoError(t, err)
	assert.Equal(t, []string{"a b/c.txt", "two\nthree"}, []string{path, text})
	_, _, err = f.ReadLines("a b/c.txt", 4, 5)
	require.ErrorContains(t, err, "only 3 lines")
}

func TestToolsHideIgnoredPrivateAndOutsidePaths(t *testing.T) {
	f := newFixture(t, map[string]string{
		".gitignore": ".env\nout/\n", ".env": "needle", "out/new": "needle", "out/tracked": "needle",
		"src/.gitignore": "local", "src/local": "needle", "src/main.go": "needle", "binary": "needle\x00",
	})
	f.runGit("init", "-q")
	f.runGit("add", "-f", "out/tracked")
	require.NoError(t, syscall.Mkfifo(filepath.Join(f.dir, "pipe"), 0o600))
	for link, target := range map[string]string{"up": "..", "env": ".env", "meta": ".git", "main": f.dir + "/src/main.go", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, filepath.Join(f.dir, link)))
	}
	for path, cause := range map[string]string{
		"../outside": "outside the", "../absent": "outside the", "up/outside": "outside the", filepath.Dir(f.dir) + "/outside": "outside the",
		".env": "ignored", "env": "ignored", "out/new": "ignored", "src/local": "ignored", ".git/config": "private", "meta/config": "private",
		"pipe": "not a regular file", "binary": "binary", "loop": "links", "absent": "no such file",
	} {
		assert.Regexp(t, "^error: .*"+cause, f.callTool("read", "path", path))
		assert.Regexp(t, "^error: |not searched", f.callTool("grep", "pattern", "needle", "path", path))
	}
	assert.Equal(t, "1\tneedle", f.callTool("read", "path", "main"))
	assert.Equal(t, "1\tneedle", f.callTool("read", "path", "out/tracked"))
	assert.Equal(t, "out/tracked:1:needle\nsrc/main.go:1:needle", f.callTool("grep", "pattern", "needle"))
	assert.Equal(t, ".gitignore\nbinary\nout/tracked\nsrc/.gitignore\nsrc/main.go", f.callTool("glob", "pattern", "*"))
	assert.Contains(t, f.callTool("glob", "pattern", "../*"), "outside the workspace")
}

func TestToolsHideDotfilesInHomeDirectory(t *testing.T) {
	dir := newFixture(t, map[string]string{".config/a": "x", ".bashrc": "x", "state/a": "x", "shop/.ssh/id": "x", "shop/.pgpass": "x", "shop/.github/a": "x"}).alias
	t.Setenv("HOME", dir)
	f := openFixture(t, dir, filepath.Join(dir, "state"))
	assert.Equal(t, "shop/.github/a:1:x", f.callTool("grep", "pattern", "x"))
	for _, path := range []string{".config/a", ".bashrc", "state/a", "shop/.ssh/id", "shop/.pgpass"} {
		assert.Contains(t, f.callTool("read", "path", path), "private")
	}
}

func TestToolsMaskSecretsBeforeTruncatingAndMatching(t *testing.T) {
	key, body := "sk-"+strings.Repeat("Qz7", 12), strings.Repeat("Qz7w", 16)+"\n"
	f := newFixture(t, map[string]string{
		"key.pem":   "-----BEGIN " + "PRIVATE KEY-----\n" + strings.Repeat(body, 5),
		"edge":      strings.Repeat(" ", maxReadWidth-10) + key,
		"CLAUDE.md": "use " + key,
	})
	assert.Equal(t, "3\t[masked]\n[6 lines in all; go on with offset 4]", f.callTool("read", "path", "key.pem", "offset", 3, "limit", 1))
	assert.NotContains(t, f.callTool("read", "path", "edge"), "Qz7")
	assert.NotContains(t, f.callTool("read", "path", key), "Qz7")
	assert.Equal(t, "[no matches]", f.callTool("grep", "pattern", "Qz7"))
	for _, pattern := range []string{`\[masked\]|%s`, `use \[|%s`, `(?i)MASKED|%s`} {
		right := f.callTool("grep", "pattern", fmt.Sprintf(pattern, "sk-Qz7"))
		assert.Contains(t, right, "CLAUDE.md:1:use [masked]")
		assert.Equal(t, right, f.callTool("grep", "pattern", fmt.Sprintf(pattern, "sk-Qz8")))
	}
	name, text := f.ReadGuidance()
	assert.Equal(t, []string{"CLAUDE.md", "use [masked]"}, []string{name, text})
}

func TestGrepAndGlobMatchPatterns(t *testing.T) {
	f := newFixture(t, map[string]string{"a.go": "func Été()\r\n", "src/b.go": "x\nfunc Query()\n", "src/deep/c.ts": "query"})
	for pattern, expected := range map[string]string{
		`(?i)QUERY`: "src/b.go:2:func Query()\nsrc/deep/c.ts:1:query", `(?i)FUNC éTÉ\(\)$`: "a.go:1:func Été()",
		`^.$`: "src/b.go:1:x", `(absent)?query|nothing`: "src/deep/c.ts:1:query", `(absent){0,2}x`: "src/b.go:1:x",
	} {
		assert.Equal(t, expected, f.callTool("grep", "pattern", pattern))
	}
	assert.Equal(t, "src/b.go:2:func Query()", f.callTool("grep", "pattern", "(?i)query", "path", "src/b.go"))
	for pattern, expected := range map[string]string{
		"*.go": "a.go\nsrc/b.go", "./*.go": "a.go", "src/**/*.{go,ts}": "src/b.go\nsrc/deep/c.ts", f.alias + "/src/*": "src/b.go",
	} {
		assert.Equal(t, expected, f.callTool("glob", "pattern", pattern))
	}
	assert.Equal(t, "src/deep/c.ts", f.callTool("glob", "pattern", "deep/*", "path", "src"))
	assert.Contains(t, f.callTool("grep", "pattern", "("), "missing closing )")
	assert.Contains(t, f.callTool("glob", "pattern", "["), "not a valid glob")
	for _, tool := range ListTools() {
		assert.True(t, json.Valid(tool.Parameters))
		assert.Contains(t, f.callTool(tool.Name), "is required")
	}
}

func generateFiles(count int, content string) map[string]string {
	files := map[string]string{"z/last": "needle", ".gitignore": "*.log\n/out/\n**/cache\n*.py[cod]\n"}
	for i := range count {
		files[fmt.Sprintf("%03d/%06d.go", i/100, i)] = content
	}
	return files
}

func TestSearchReportsIncompleteResults(t *testing.T) {
	files := generateFiles(500, "hay")
	files["huge"] = strings.Repeat("x", maxFileSize+1)
	f := newFixture(t, files)
	assert.Equal(t, "z/last:1:needle\n[1 not searched: huge: larger than 16 MiB]", f.callTool("grep", "pattern", "needle"))
	lines := strings.Split(f.callTool("grep", "pattern", "hay"), "\n")
	for i := range maxMatches {
		require.Equal(t, fmt.Sprintf("000/%06d.go:1:hay", i), lines[i])
	}
	assert.Contains(t, lines[maxMatches], "stopped early: there are more matches")
	assert.Contains(t, f.callTool("glob", "pattern", "*.go"), "stopped early")
	assert.NotContains(t, f.callTool("glob", "pattern", "001/*"), "stopped early", "exactly as many as fit")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := f.CallTool(ctx, "grep", json.RawMessage(`{"pattern":"needle"}`))
	require.ErrorIs(t, err, context.Canceled)
}

func TestToolsHideFilesWhenGitFails(t *testing.T) {
	for name, breakGit := range map[string]func(*testing.T, fixture){
		"git is missing": func(t *testing.T, _ fixture) { t.Setenv("PATH", t.TempDir()) },
		"invalid config": func(t *testing.T, f fixture) {
			require.NoError(t, os.WriteFile(filepath.Join(f.dir, ".git", "config"), []byte("[core"), 0o600))
		},
		"unsupported format": func(_ *testing.T, f fixture) { f.runGit("config", "core.repositoryFormatVersion", "99") },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, map[string]string{"secret": "needle", "../excludes": "secret"})
			f.runGit("init", "-q")
			f.runGit("config", "core.excludesFile", "~/excludes")
			breakGit(t, f)
			for _, tool := range []string{"read", "grep", "glob"} {
				assert.Regexp(t, "^error: read the git configuration", f.callTool(tool, "path", "secret", "pattern", "needle"))
			}
			assert.False(t, f.NewVisibilityFilter()("secret"))
		})
	}
}

func TestToolsSkipUnreadableNestedRepository(t *testing.T) {
	f := newFixture(t, map[string]string{"a": "needle", "nested/b": "needle"})
	f.runGit("init", "-q", "nested")
	f.runGit("-C", "nested", "config", "core.repositoryFormatVersion", "99")
	assert.Regexp(t, `^a:1:needle\n\[1 not searched: nested: read the git configuration`, f.callTool("grep", "pattern", "needle"))
	assert.Regexp(t, "^error: nested/b: read the git configuration", f.callTool("read", "path", "nested/b"))
	isVisible := f.NewVisibilityFilter()
	assert.True(t, isVisible("a"))
	assert.False(t, isVisible("nested/b"))
}

// BenchmarkGrep searches 100,000 files, or 2,000 with -short, beside ripgrep if that is installed.
func BenchmarkGrep(b *testing.B) {
	count := 100_000
	if testing.Short() {
		count = 2000
	}
	f := newFixture(b, generateFiles(count, strings.Repeat("\tif err := store.Update(ctx, name); err != nil {\n", 80)))
	f.runGit("init", "-q")
	for _, pattern := range []string{"needle", "(?i)needle", `need\w+|thimble`} {
		b.Run("ward/"+pattern, func(b *testing.B) {
			for b.Loop() {
				require.Equal(b, "z/last:1:needle", f.callTool("grep", "pattern", pattern))
			}
		})
		if ripgrep, err := exec.LookPath("rg"); err == nil {
			b.Run("ripgrep/"+pattern, func(b *testing.B) {
				for b.Loop() {
					require.NoError(b, exec.CommandContext(b.Context(), ripgrep, "-n", pattern, f.dir).Run())
				}
			})
		}
	}
}

func TestToolsShowOnlyTheNamesInACredentialFile(t *testing.T) {
	f := newFixture(t, map[string]string{"api/.env": "WORDS=apple banana cherry\n"})
	assert.Equal(t, "1\tWORDS=[masked]", f.callTool("read", "path", "api/.env"))
	assert.Equal(t, "api/.env:1:WORDS=[masked]", f.callTool("grep", "pattern", "WORDS"))
	assert.Equal(t, "[no matches]", f.callTool("grep", "pattern", "banana"))
}
