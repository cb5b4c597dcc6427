package git

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/paths"
)

const (
	remoteName   = "github.com/acme/shop"
	addOrigin    = "git remote add origin git@github.com:acme/shop.git; "
	createCommit = "mkdir -p src lib; echo 1 | tee src/a lib/b; git add .; git commit -qm First; "
	initialize   = "git init -qb main; " + addOrigin + createCommit
)

// newDirectory returns a temporary directory in which script has run, with a new HOME and no system configuration.
func newDirectory(t *testing.T, script string) string {
	t.Helper()
	home, dir := t.TempDir(), paths.ResolveSymlinks(t.TempDir())
	for name, value := range map[string]string{
		"HOME": home, "XDG_CONFIG_HOME": home, "GIT_CONFIG_SYSTEM": os.DevNull, "GIT_CONFIG_GLOBAL": filepath.Join(home, ".gitconfig"),
		"GIT_AUTHOR_NAME": "test", "GIT_AUTHOR_EMAIL": "test@example.com", "GIT_COMMITTER_NAME": "test", "GIT_COMMITTER_EMAIL": "test@example.com",
	} {
		t.Setenv(name, value)
	}
	runShell(t, dir, script)
	return dir
}

func runShell(t *testing.T, dir, script string) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", script)
	var stderr strings.Builder
	cmd.Dir, cmd.Stderr = dir, &stderr
	output, err := cmd.Output()
	require.NoError(t, err, "%s\n%s", script, &stderr)
	return strings.TrimSpace(string(output))
}

// requireStateMatchesGit compares ReadState with git, and returns once the state is cached.
func requireStateMatchesGit(t *testing.T, dir string) *State {
	t.Helper()
	expected := &State{
		Remote: ParseRemoteName(runShell(t, dir, "git ls-remote --get-url origin")),
		Branch: runShell(t, dir, "git branch --show-current"),
		Head:   runShell(t, dir, "git rev-parse -q --verify HEAD || :"),
	}
	actual, err := ReadState(dir)
	require.NoError(t, err)
	require.Equal(t, expected, actual)
	require.Eventually(t, func() bool {
		previous := actual
		actual, _ = ReadState(dir)
		return actual == previous
	}, time.Minute, 20*time.Millisecond)
	return actual
}

func TestMetadataMatchesGit(t *testing.T) {
	for name, test := range map[string]struct{ script, dir string }{
		"plain":              {script: initialize},
		"subdirectory":       {script: initialize, dir: "src"},
		"newline in path":    {script: "mkdir 'a\nb'; cd 'a\nb'; " + initialize, dir: "a\nb"},
		"unborn branch":      {script: "git init -qb fix/cart; " + addOrigin},
		"detached HEAD":      {script: initialize + "git checkout -q --detach"},
		"tag named as HEAD":  {script: initialize + "git tag main"},
		"packed refs":        {script: initialize + "git pack-refs --all"},
		"SHA-256":            {script: "git init -q --object-format=sha256; " + addOrigin + createCommit},
		"sparse checkout":    {script: initialize + "git sparse-checkout set src"},
		"sparse index":       {script: initialize + "git sparse-checkout set --sparse-index src"},
		"split index":        {script: initialize + "git update-index --split-index"},
		"index version 4":    {script: initialize + "git update-index --index-version 4"},
		"worktreeConfig":     {script: "git init -q; git config extensions.worktreeConfig true; git config --worktree remote.origin.url https://github.com/acme/shop"},
		"linked worktree":    {script: initialize + "git worktree add -q linked", dir: "linked"},
		"separate directory": {script: "git init -q --separate-git-dir=data work; cd work; " + addOrigin + createCommit, dir: "work"},
		"negative refspec":   {script: initialize + "git config --add remote.origin.fetch '^refs/heads/wip'"},
		"pull request":       {script: initialize + "git config branch.main.merge refs/pull/1/head; git config branch.main.rebase merges"},
		"global insteadOf":   {script: "git init -q; git remote add origin /mirror/shop; git config --global url.https://github.com/acme/.insteadOf /mirror/"},
		"local insteadOf":    {script: "git init -q; git remote add origin gh:acme/shop; git config url.git@github.com:.insteadOf gh:"},
		"includeIf":          {script: `git init -q; git config -f ~/work remote.origin.url https://github.com/acme/shop; git config --global "includeIf.gitdir:$PWD/.path" work`},
		"partial clone": {dir: "clone", script: initialize + `git config uploadpack.allowFilter true; git clone -q --filter=blob:none "file://$PWD" clone
			cd clone; git config extensions.partialClone origin; git remote set-url origin https://github.com/acme/shop`},
	} {
		t.Run(name, func(t *testing.T) {
			dir := filepath.Join(newDirectory(t, test.script), test.dir)
			assert.Equal(t, remoteName, requireStateMatchesGit(t, dir).Remote)

			metadata, err := ReadMetadata(runShell(t, dir, "git rev-parse --show-toplevel"))
			require.NoError(t, err)
			tracked, err := new(TrackedPathCache).ListTrackedPaths(metadata)
			require.NoError(t, err)
			assert.Equal(t, runShell(t, metadata.Root, "git ls-files"), strings.Join(tracked, "\n"))
		})
	}
}

func TestReadStateDetectsChanges(t *testing.T) {
	dir := newDirectory(t, "git init -qb main; git config --global include.path later")
	previous := requireStateMatchesGit(t, dir)
	for _, script := range []string{
		createCommit,
		"git pack-refs --all; git commit -q --allow-empty -m Second; git pack-refs --all",
		"git config -f ~/later remote.origin.url https://example.com/included",
		": > ~/later; git config -f ~/topic remote.origin.url https://example.com/topic; git config includeIf.onbranch:topic.path ~/topic",
		"git checkout -qb topic",
		"git checkout -q --detach",
		addOrigin,
		"git remote set-url origin https://example.com/other",
		"rm -rf .git; git init -qb new",
	} {
		runShell(t, dir, script)
		current := requireStateMatchesGit(t, dir)
		assert.NotEqual(t, previous, current, script)
		previous = current
	}
}

func TestReadStateDoesNotRunGitWhileCached(t *testing.T) {
	dir := newDirectory(t, initialize)
	expected := requireStateMatchesGit(t, dir)
	runShell(t, dir, "echo 2 > src/a; git add src/a")
	t.Setenv("PATH", t.TempDir())
	actual, err := ReadState(dir)
	require.NoError(t, err)
	assert.Equal(t, expected, actual)
}

func TestReadStateDistinguishesErrorsFromNoRepository(t *testing.T) {
	state, err := ReadState(newDirectory(t, "mkdir .git"))
	require.NoError(t, err)
	assert.Nil(t, state)
	for script, expected := range map[string]string{
		"echo 'gitdir: missing' > .git":                            "does not point to a git directory",
		"git init -q; echo '[core' >> .git/config":                 "bad config line",
		"git init -q; git config core.repositoryFormatVersion 99 ": "99",
	} {
		_, err := ReadState(newDirectory(t, script))
		assert.ErrorContains(t, err, expected)
	}
	dir := newDirectory(t, initialize)
	t.Setenv("PATH", t.TempDir())
	_, err = ReadState(dir)
	assert.ErrorIs(t, err, exec.ErrNotFound)
}

// Remote names are the keys of stored lessons and of consent, so these results must never change.
func TestReadRemoteNameIsStable(t *testing.T) {
	for script, expected := range map[string]string{
		"git remote add origin https://dev:" + "hunter@GitHub.com/acme/shop/":                                        remoteName,
		"git remote add origin ssh://git@github.com:22/acme/shop.git":                                                remoteName,
		addOrigin + "git remote add a https://example.com/a; git remote set-url --add origin https://example.com/b":  remoteName,
		"git remote add z https://example.com/z; git remote add a.b https://example.com/a":                           "example.com/a",
		"git config remote.origin.pushurl https://example.com/push; git remote add a https://example.com/a":          "example.com/push",
		"git remote add origin /srv/shop; git remote add a https://example.com/a":                                    "",
		addOrigin + "git config --global url.https://mirror.example.com/.insteadOf git@github.com:":                  remoteName,
		addOrigin + "git config --global remote.origin.url https://example.com/global":                               remoteName,
		"git remote add origin gh:acme/shop; git config --global url.git@github.com:.insteadOf gh:":                  "gh/acme/shop",
		"git remote add origin a:shop; for p in a: b:; do git config --add url.git@example.com:.insteadOf $p; done":  "a/shop",
		"git remote add b https://example.com/b; git config include.path x; git config -f .git/x remote.a.url c:d/e": "example.com/b",
	} {
		actual, err := ReadRemoteName(newDirectory(t, "git init -q; "+script))
		require.NoError(t, err)
		assert.Equal(t, expected, actual, script)
	}
}

func TestOnlyFindRepositoryRequiresSafeDirectory(t *testing.T) {
	dir := newDirectory(t, initialize)
	gitPath, err := exec.LookPath("git")
	require.NoError(t, err)
	binDir := t.TempDir()
	wrapper := "#!/bin/sh\nGIT_TEST_ASSUME_DIFFERENT_OWNER=1 exec '" + gitPath + "' \"$@\"\n"
	require.NoError(t, os.WriteFile(filepath.Join(binDir, "git"), []byte(wrapper), 0o700))
	t.Setenv("PATH", binDir)

	state, err := ReadState(dir)
	require.NoError(t, err)
	assert.Equal(t, remoteName, state.Remote)
	_, err = FindRepository(t.Context(), dir)
	require.ErrorContains(t, err, "safe.directory")

	t.Setenv("GIT_CONFIG_COUNT", "1")
	t.Setenv("GIT_CONFIG_KEY_0", "safe.directory")
	t.Setenv("GIT_CONFIG_VALUE_0", dir)
	repo, err := FindRepository(t.Context(), dir)
	require.NoError(t, err)
	assert.NoError(t, repo.WithTemporaryIndex(t.Context(), "", func(runner Runner, _ string) error {
		_, err := runner.Run(t.Context(), "", "read-tree", "HEAD")
		return err
	}))
}

func TestMetadataQueriesRunNoConfiguredProgram(t *testing.T) {
	dir := newDirectory(t, initialize+`git update-index --split-index
		printf '#!/bin/sh\ntouch "%s/executed"\n' "$PWD" > program; chmod +x program
		for hook in post-index-change reference-transaction; do cp program .git/hooks/$hook; done
		for key in core.fsmonitor core.pager pager.config pager.ls-files; do git config $key "$PWD/program"; done`)
	_, err := ReadState(dir)
	require.NoError(t, err)
	metadata, err := ReadMetadata(dir)
	require.NoError(t, err)
	tracked, err := new(TrackedPathCache).ListTrackedPaths(metadata)
	require.NoError(t, err)
	assert.Len(t, tracked, 2)
	assert.NoFileExists(t, filepath.Join(dir, "executed"))

	runShell(t, dir, "git ls-files")
	assert.FileExists(t, filepath.Join(dir, "executed"), "plain git runs the program")
}

func TestListExcludeFilesExpandsPathsAsGitDoes(t *testing.T) {
	for _, value := range []string{"~/excludes", "~root/excludes", "/etc/excludes"} {
		dir := newDirectory(t, "git init -q; git config core.excludesFile '"+value+"'")
		metadata, err := ReadMetadata(dir)
		require.NoError(t, err)
		expected := []string{runShell(t, dir, "git config --type=path core.excludesFile"), filepath.Join(dir, ".git/info/exclude")}
		assert.Equal(t, expected, metadata.Config.ListExcludeFiles(&metadata.Repository))
	}
}

func TestCachedValueRetriesTimeoutAfterDelay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cached cachedValue[int]
		startTime := time.Now()
		for range 3 {
			_, err := cached.get(func(ctx context.Context, _ Dependencies) (int, error) {
				<-ctx.Done()
				return 0, ctx.Err()
			})
			require.ErrorIs(t, err, context.DeadlineExceeded)
		}
		assert.Equal(t, queryTimeout, time.Since(startTime))
		time.Sleep(timeoutRetryDelay)
		value, err := cached.get(func(context.Context, Dependencies) (int, error) { return 1, nil })
		require.NoError(t, err)
		assert.Equal(t, 1, value)
	})
}
