package policy

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/paths"
)

const policyFile = ".ward/policy.yaml"

var shopPolicy = formatManifest("Policy", "shop", `
  checks: [{name: test, run: go test ./..., paths: ["*.go"]}]
  protectedPaths: [migrations/]
  rules: {disabled: [loop], allowedCommands: ["git commit --no-verify *"]}
  guidance: Amounts are in cents.`)

func formatManifest(kind, name, spec string) string {
	return "apiVersion: wardcouncil.io/v1alpha1\nkind: " + kind + "\nmetadata: {name: " + name + "}\nspec: " + spec + "\n"
}

// fixture is a git repository and a state directory.
type fixture struct {
	t    testing.TB
	home home.Dir
	root string
}

func newFixture(t testing.TB) fixture {
	f := fixture{t, home.Dir(t.TempDir()), paths.ResolveSymlinks(t.TempDir())}
	f.runGit("init", "-q")
	return f
}

func (f fixture) runGit(args ...string) {
	f.t.Helper()
	cmd := exec.CommandContext(f.t.Context(), "git", append([]string{"-c", "user.name=t", "-c", "user.email=t@example.com"}, args...)...)
	cmd.Dir, cmd.Env = f.root, []string{"PATH=" + os.Getenv("PATH")}
	output, err := cmd.CombinedOutput()
	require.NoError(f.t, err, "%s", output)
}

func (f fixture) writeFile(name, text string) {
	f.t.Helper()
	require.NoError(f.t, os.MkdirAll(filepath.Dir(filepath.Join(f.root, name)), 0o700))
	require.NoError(f.t, os.WriteFile(filepath.Join(f.root, name), []byte(text), 0o600))
}

func (f fixture) resolve(policies ...v1alpha1.Policy) *Effective {
	return Resolve(f.home, f.root, Applied{Policies: policies})
}

func (f fixture) allowProject() error {
	return consent.Update(f.home, func(grants *consent.Grants) error { return AllowProject(grants, f.resolve().Project) })
}

func (f fixture) allowChecks(policy v1alpha1.Policy) {
	require.NoError(f.t, consent.Update(f.home, func(grants *consent.Grants) error {
		for _, check := range ListChecks(&policy, "") {
			grants.Checks = append(grants.Checks, consent.Check{Policy: policy.Name, Digest: check.Digest})
		}
		return nil
	}))
}

func (f fixture) parsePolicy(name, spec string) v1alpha1.Policy {
	resources, err := manifest.Parse(map[string]string{"test": formatManifest("Policy", name, spec)})
	require.NoError(f.t, err)
	return *resources[0].Object.(*v1alpha1.Policy)
}

func formatChecks(checks []Check) (lines []string) {
	for _, check := range checks {
		lines = append(lines, check.Name+": "+check.Run)
	}
	return lines
}

func TestResolveAppliesOnlyProtectedPathsBeforeConsent(t *testing.T) {
	f := newFixture(t)
	f.writeFile(".ward/lessons.md", "## 2026-01-02 [me]\nA lesson.\n")
	assert.Equal(t, ProjectAbsent, f.resolve().Project.State)

	f.writeFile(policyFile, shopPolicy+"---\n"+formatManifest("Advisor", "sql", "{}"))
	pending := f.resolve()
	require.NoError(t, pending.Err)
	assert.Equal(t, ProjectPending, pending.Project.State)
	assert.Equal(t, []string{"test: go test ./..."}, formatChecks(pending.PendingChecks))
	assert.Equal(t, &Effective{Root: f.root, Project: pending.Project, PendingChecks: pending.PendingChecks, ProtectedPaths: []v1alpha1.PathPatterns{{"migrations/"}}}, pending)

	require.NoError(t, f.allowProject())
	f.writeFile(".ward/lessons.md", "## 2026-01-03 [me]\nAnother lesson.\n")
	allowed := f.resolve()
	assert.Equal(t, ProjectAllowed, allowed.Project.State)
	assert.Empty(t, allowed.PendingChecks)
	require.Len(t, allowed.Checks, 1)
	assert.Equal(t, 5*time.Minute, allowed.Checks[0].Timeout)
	assert.Equal(t, []Guidance{{Source{"shop", policyFile}, "Amounts are in cents."}}, allowed.Guidance)
	assert.True(t, allowed.IsRuleDisabled("loop"))
	require.Len(t, allowed.Advisors, 1)
	assert.EqualValues(t, 4, allowed.Advisors[0].Spec.MaxTurns)
}

func TestResolveKeepsAllowedVersionAfterAnyChange(t *testing.T) {
	for name, change := range map[string]func(fixture){
		"edited": func(f fixture) {
			f.writeFile(policyFile, formatManifest("Policy", "shop", `{checks: [{name: test, run: "true"}], rules: {disabled: [tamper]}}`))
		},
		"added": func(f fixture) {
			f.writeFile(".ward/more.yml", formatManifest("Policy", "more", `{protectedPaths: ["!migrations/"], rules: {disabled: [tamper]}}`))
		},
		"invalid":          func(f fixture) { f.writeFile(policyFile, "{") },
		"deleted":          func(f fixture) { require.NoError(t, os.RemoveAll(filepath.Join(f.root, ".ward"))) },
		"deleted with git": func(f fixture) { require.NoError(t, os.RemoveAll(f.root)) },
	} {
		f := newFixture(t)
		f.writeFile(policyFile, shopPolicy)
		require.NoError(t, f.allowProject())
		change(f)
		effective := Resolve(f.home, filepath.Join(f.root, "src"), Applied{})
		assert.Equal(t, ProjectChanged, effective.Project.State, name)
		assert.Equal(t, []string{"test: go test ./..."}, formatChecks(effective.Checks), name)
		assert.True(t, effective.IsProtected("migrations/1.sql"), name)
		assert.False(t, effective.IsRuleDisabled("tamper"), name)
		if name == "deleted" {
			require.NoError(t, f.allowProject())
			assert.Equal(t, ProjectAbsent, f.resolve().Project.State)
		}
	}
}

func TestResolveSharesConsentWithWorktreesOnly(t *testing.T) {
	f := newFixture(t)
	f.writeFile(policyFile, shopPolicy)
	f.runGit("add", ".")
	f.runGit("commit", "-qm", "first")
	worktree, clone, copied := f, f, f
	worktree.root, clone.root, copied.root = f.root+"/.claude/worktrees/feature", paths.ResolveSymlinks(t.TempDir()), paths.ResolveSymlinks(t.TempDir())
	f.runGit("worktree", "add", "-q", worktree.root)
	f.runGit("clone", "-q", ".", clone.root)
	require.NoError(t, os.CopyFS(copied.root, os.DirFS(worktree.root)))

	require.NoError(t, worktree.allowProject())
	assert.Equal(t, ProjectAllowed, f.resolve().Project.State)
	assert.Equal(t, worktree.root, worktree.resolve().Root)
	assert.Len(t, worktree.resolve().Checks, 1)
	team := f.parsePolicy("team", "{protectedPaths: [LICENSE], workspaces: ['="+f.root+"']}")
	assert.True(t, worktree.resolve(team).IsProtected("LICENSE"), "a worktree is in the scope of its main worktree")
	assert.Equal(t, ProjectPending, clone.resolve().Project.State)
	assert.Equal(t, ProjectPending, copied.resolve().Project.State)
}

func TestResolveIgnoresEncodingAndLineEndings(t *testing.T) {
	f := newFixture(t)
	f.writeFile(policyFile, shopPolicy)
	require.NoError(t, f.allowProject())
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(shopPolicy)
	require.NoError(t, err)
	for _, text := range []string{"\ufeff" + shopPolicy, strings.ReplaceAll(shopPolicy, "\n", "\r\n"), utf16} {
		f.writeFile(policyFile, text)
		assert.Equal(t, ProjectAllowed, f.resolve().Project.State)
	}
}

func TestAllowProjectRejectsInvalidFiles(t *testing.T) {
	for text, expected := range map[string]string{
		formatManifest("Model", "m", "{provider: agent}"):                                ".ward/bad.yaml:2: Model m: kind: a repository may declare only Policies, Advisors and Skills",
		formatManifest("Advisor", "a", "{required: true}"):                               "spec.required: must not be set in a repository",
		formatManifest("Council", "default", "{}"):                                       "only Policies, Advisors and Skills",
		formatManifest("MemoryEngine", "m", "{markdown: {}}"):                            "only Policies, Advisors and Skills",
		formatManifest("Policy", "shop", "{}"):                                           "already declared at .ward/bad.yaml",
		formatManifest("Policy", "p", "{check: []}"):                                     "spec.check: unknown field",
		formatManifest("Policy", "p", "{checks: [{name: a, run: ' '}]}"):                 "spec.checks[0].run",
		formatManifest("Policy", "p", "{checks: [{name: a, run: a, timeout: 0s}]}"):      "must be greater than 0s",
		formatManifest("Policy", "p", "{checks: [{name: a, run: a},{name: a, run: b}]}"): "Duplicate value",
		formatManifest("Policy", "p", "{rules: {disabled: [loops]}}"):                    `supported values: "claim", "loop"`,
		formatManifest("Policy", "p", "{rules: {allowedCommands: [a && b]}}"):            "must be one command",
		formatManifest("Policy", "p", "{protectedPaths: ['a/[b']}"):                      "spec.protectedPaths[0]: pattern",
		formatManifest("Policy", "p", "{protectedPaths: [../a]}"):                        "must be inside the repository",
		formatManifest("Advisor", "a", "{preset: none}"):                                 `there is no preset "none"`,
		"# \xff\n": "invalid UTF-8",
	} {
		f := newFixture(t)
		f.writeFile(policyFile, shopPolicy)
		f.writeFile(".ward/bad.yaml", text)
		require.ErrorContains(t, f.allowProject(), expected)
		assert.True(t, f.resolve().IsProtected("migrations/1.sql"), "the valid file still protects")
	}
}

func TestResolveReadsOnlySmallRegularFilesInTheRepository(t *testing.T) {
	outside := filepath.Join(t.TempDir(), "outside.yaml")
	require.NoError(t, os.WriteFile(outside, []byte(shopPolicy), 0o600))
	for expected, create := range map[string]func(path string) error{
		"escapes":            func(path string) error { return os.Symlink(outside, path) },
		"not a regular file": func(path string) error { return syscall.Mkfifo(path, 0o600) },
		"exceed 256 KiB":     func(path string) error { return os.WriteFile(path, make([]byte, maxProjectBytes+1), 0o600) },
	} {
		f := newFixture(t)
		f.writeFile(".ward/.#policy.yaml", "an editor's lock")
		require.NoError(t, create(filepath.Join(f.root, policyFile)))
		project := f.resolve().Project
		require.ErrorContains(t, project.Err, expected)
		assert.Empty(t, project.Files)
	}
}

func TestResolveDoesNotReadStateDirectoryAsProject(t *testing.T) {
	f := newFixture(t)
	f.home = home.Dir(filepath.Join(f.root, Directory))
	f.writeFile(".ward/allow.yaml", "folders: [/srv]\n")
	assert.Equal(t, ProjectAbsent, f.resolve().Project.State)
}

func TestResolveAllowsNothingIfConsentFileIsInvalid(t *testing.T) {
	f := newFixture(t)
	f.writeFile(policyFile, shopPolicy)
	require.NoError(t, f.allowProject())
	require.Len(t, f.resolve().Checks, 1)
	require.NoError(t, os.WriteFile(consent.GetPath(f.home), []byte("{"), 0o600))
	require.ErrorContains(t, f.resolve().Err, "allow.yaml")
	assert.Empty(t, f.resolve().Checks)
}

func TestResolveMergesAppliedPolicies(t *testing.T) {
	f := newFixture(t)
	f.runGit("remote", "add", "origin", "git@example.com:acme/shop.git")
	f.writeFile(policyFile, shopPolicy)
	require.NoError(t, f.allowProject())
	team := f.parsePolicy("team", `{remotes: [example.com/acme], protectedPaths: [LICENSE], checks: [{name: test, run: make test}, {name: same, run: go test ./..., paths: ["*.go"]}]}`)

	effective := f.resolve(team)
	assert.True(t, effective.IsProtected("LICENSE") && effective.IsProtected("migrations/1.sql"))
	assert.Equal(t, []string{"test: make test"}, formatChecks(effective.PendingChecks))
	f.allowChecks(team)
	assert.Equal(t, []string{"test: go test ./...", "team/test: make test"}, formatChecks(f.resolve(team).Checks))

	team.Spec.Checks[0].Sandbox.Network = true
	assert.Equal(t, []string{"test: make test"}, formatChecks(f.resolve(team).PendingChecks), "a wider sandbox needs new consent")

	labelled := v1alpha1.Workspace{Labels: map[string]string{"tier": "prod"}, Spec: v1alpha1.WorkspaceSpec{Path: f.root}}
	for scope, expected := range map[string]bool{
		"remotes: [example.com/other]":                   false,
		"workspaces: [/elsewhere]":                       false,
		"workspaces: ['=" + f.root + "']":                true,
		"disabledWorkspaces: ['" + f.root + "']":         false,
		"workspaceSelector: {matchLabels: {tier: prod}}": true,
		"workspaceSelector: {matchLabels: {tier: dev}}":  false,
		"suspend: true":                                  false,
	} {
		applied := Applied{[]v1alpha1.Policy{f.parsePolicy("p", "{protectedPaths: [LICENSE], "+scope+"}")}, []v1alpha1.Workspace{labelled}}
		assert.Equal(t, expected, Resolve(f.home, f.root, applied).IsProtected("LICENSE"), scope)
	}
}

func BenchmarkResolve(b *testing.B) {
	f := newFixture(b)
	f.runGit("remote", "add", "origin", "git@example.com:acme/shop.git")
	f.writeFile(policyFile, shopPolicy)
	require.NoError(b, f.allowProject())
	team := f.parsePolicy("team", `{remotes: [example.com/acme], checks: [{name: lint, run: make lint}]}`)
	for b.Loop() {
		f.resolve(team)
	}
}
