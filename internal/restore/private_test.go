package restore

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func (p *project) mustCompareAll(from, to Point) (changes []string) {
	p.t.Helper()
	comparison, err := p.CompareAll(p.t.Context(), from, to)
	require.NoError(p.t, err)
	for _, change := range comparison.Changes {
		changes = append(changes, fmt.Sprintf("%s %s private=%t unheld=%t", change.Status, change.Path, change.Private, change.Unheld))
	}
	return changes
}

func (p *project) mustSave(paths ...string) Result {
	p.t.Helper()
	result, err := p.CreatePoint(p.t.Context(), Request{Owner: "test", Limits: p.limits, SavePaths: paths})
	require.NoError(p.t, err)
	return result
}

func TestPointHoldsSmallIgnoredFilesOutsideGeneratedDirectories(t *testing.T) {
	p := newGitProject(t, `printf '%s\n' '*.sqlite' '*.o' '*.log' node_modules/ 'dist/*' secrets/ data/ myenv/ '*.local' > .gitignore
		mkdir -p node_modules/x dist secrets/deep data myenv/lib tools/build; echo t | tee tools/build/a tools/build/b`+commitAll+`
		echo 1 | tee app.sqlite a.o small.log node_modules/x/i.js dist/app.js dist/.env secrets/deep/key myenv/pyvenv.cfg myenv/lib/m.py tools/build/conf.local
		head -c 2000000 /dev/zero > big.sqlite; head -c 300000 /dev/zero > big.log; cd data; touch $(seq 1001)`)
	point := p.mustCreatePoint()
	assert.Equal(t, []string{"app.sqlite", "dist/.env", "secrets/deep/key", "small.log", "tools/build/conf.local"}, p.listPrivateFiles(point))
	assert.Equal(t, map[string]OmissionReason{
		".git": GitDirectory, "a.o": Generated, "big.log": Generated, "big.sqlite": TooLarge, "data": LargeIgnoredDirectory,
		"dist/app.js": Generated, "myenv": Generated, "node_modules": Generated,
	}, p.listUnheld(point))
	assert.Zero(t, point.Omitted, "advisors read Omitted, so it names no ignored path")

	p.runShell("echo 2 | tee secrets/deep/key coverage.log")
	next := p.mustCreatePoint()
	assert.Equal(t, point.TreeID(), next.TreeID())
	assert.Equal(t, "2\n", p.readPointFile(next, "secrets/deep/key"))
}

func TestPrivateContentReachesOnlyRestoreAndPrivateExport(t *testing.T) {
	p := newGitProject(t, "echo secrets > .gitignore; echo 1 > a"+commitAll+"mkdir -m 700 secrets; echo hunter2 | tee .env secrets/db; chmod 600 .env")
	expected, before := describeFiles(t, p.dir), p.mustCreatePoint()
	p.runShell("rm -r .env secrets; echo 2 > a")
	after := p.mustCreatePoint()

	public, err := p.Compare(t.Context(), before, after)
	require.NoError(t, err)
	require.Len(t, public.Changes, 1)
	all, err := p.CompareAll(t.Context(), before, after)
	require.NoError(t, err)
	require.Len(t, all.Changes, 3)
	var output strings.Builder
	require.NoError(t, all.WritePatch(t.Context(), &output, "--patch"))
	patch, err := all.FormatPatch(t.Context(), all.Changes, func(_, text string) string { return text }, 1<<20)
	require.NoError(t, err)
	command := p.mustPlan(before).BuildCommand(1<<16, func(string) bool { return true })
	assert.Equal(t, 2, command.OverLimitCount)
	exported := t.TempDir()
	require.NoError(t, before.Export(t.Context(), exported, ExportOptions{}))
	for _, text := range []string{output.String(), patch, fmt.Sprint(command), fmt.Sprint(describeFiles(t, exported)), p.runStoreGit(before, "log", "--all", "--patch")} {
		assert.NotRegexp(t, `hunter2|\.env|secrets/db`, text)
	}

	p.mustRestore(before)
	assert.Equal(t, expected, describeFiles(t, p.dir))
	assert.Equal(t, "drwx------", p.runShell("ls -ld secrets | cut -c1-10"))
}

func TestCompareDoesNotReportChangeOfCoverageAsAdded(t *testing.T) {
	p := newGitProject(t, "echo node_modules > .gitignore; mkdir node_modules; echo 1 | tee node_modules/m grows notes; head -c 2000000 /dev/zero > shrinks")
	before := p.mustCreatePoint()
	p.runShell("echo notes > .gitignore; echo 1 > shrinks; head -c 2000000 /dev/zero > grows")
	assert.Equal(t, []string{"modified .gitignore private=false unheld=false", "deleted grows private=false unheld=true"}, p.mustCompareAll(before, p.mustCreatePoint()))
}

func TestCompareDetectsPermissionsUnderDifferentDefaults(t *testing.T) {
	p := newGitProject(t, "mkdir d; echo 1 | tee a d/b d/c; chmod 644 a d/b d/c")
	before := p.mustCreatePoint()
	p.runShell("chmod 600 d/b d/c")
	expected := []string{"modified d/b private=false unheld=false", "modified d/c private=false unheld=false"}
	assert.Equal(t, expected, p.mustCompareAll(before, p.mustCreatePoint()))
	assert.Equal(t, expected, p.mustCompareAll(before, p.reopen().mustCreatePoint()))
}

func TestSavePathsRestoresWhatNoPointHolds(t *testing.T) {
	p := newGitProject(t, `printf 'data\nnode_modules\n' > .gitignore; echo a > a`+commitAll+`git pack-refs --all; mkdir data node_modules; echo m > node_modules/m
		(cd data; touch $(seq 1001)); head -c 3000000 /dev/urandom > dataset.csv; git init -q nested; (cd nested; echo n > n`+commitAll+"echo dirty > n)")
	expected, head := describeFiles(t, p.dir), p.runShell("git rev-parse HEAD")
	plain := p.mustCreatePoint()
	assert.True(t, p.mustSave("a", "absent").Unchanged)
	saved := p.mustSave(p.dir)
	assert.Empty(t, saved.NotSaved)
	assert.Equal(t, plain.TreeID(), saved.Point.TreeID())
	assert.Equal(t, map[string]OmissionReason{"node_modules": Generated}, p.listUnheld(saved.Point))
	assert.Empty(t, p.mustCompareAll(plain, saved.Point))
	plan := p.mustPlan(saved.Point)
	assert.Empty(t, plan.Write)
	assert.Empty(t, plan.Skipped, "nothing was destroyed")

	p.runShell("rm -rf .git a data dataset.csv nested")
	p.reopen().mustRestore(saved.Point)
	assert.Equal(t, expected, describeFiles(t, p.dir))
	assert.Equal(t, head+"\n M n", p.runShell("git rev-parse HEAD; git fsck --strict; git -C nested status --short"))
}

func TestRestoreDoesNotWriteIntoLiveGitDirectory(t *testing.T) {
	p := newGitProject(t, "echo a > a"+commitAll+"git branch old; mkdir -p .git/hooks; echo h > .git/hooks/mine")
	whole, part := p.mustSave(".git").Point, p.mustSave(".git/hooks").Point
	p.runShell("git branch -qD old; rm .git/hooks/mine")
	assert.Empty(t, p.mustPlan(whole).Write)
	assert.Len(t, p.mustRestore(part).Write, 1)
	assert.Equal(t, "h\n", p.readFile(".git/hooks/mine"))
}

func TestSavePathsReportsWhatWasNotSaved(t *testing.T) {
	p, outside := newGitProject(t, "head -c 2000000 /dev/zero > fits; head -c 4000000 /dev/zero > huge"), t.TempDir()
	p.limits.Quota = 5 << 20
	p.runShell("ln -s " + outside + " link; echo secret > link/file")
	result := p.mustSave("huge", "fits", "link/file")
	assert.Equal(t, []Omission{{"link/file", OutsideDirectory}, {"huge", OverQuota}}, result.NotSaved)
	assert.Equal(t, []string{"fits"}, p.listPrivateFiles(result.Point))
	assert.Equal(t, Omissions{Count: 1, Named: []Omission{{"huge", TooLarge}}}, result.Point.Omitted)

	result, err := p.CreatePoint(t.Context(), Request{Owner: "test", Limits: p.limits, SavePaths: []string{"fits"}, SaveDeadline: time.Unix(1, 0)})
	require.NoError(t, err)
	assert.Equal(t, []Omission{{"fits", TimedOut}}, result.NotSaved)
	unheld, err := result.Point.ListUnheld(t.Context())
	require.NoError(t, err)
	assert.Contains(t, unheld, UnheldPath{Path: "fits", Reason: TooLarge, Size: 2000000})
}

func TestRevertChangesReplacesKindsAndDoesNotFollowSymlinks(t *testing.T) {
	p := newGitProject(t, "mkdir d kept other; echo 1 | tee d/f file other/f")
	expected, before := describeFiles(t, p.dir), p.mustCreatePoint()
	p.runShell("rm -r d file; ln -s other d; mkdir -p file/x new/deep; echo 2 | tee file/x/y new/deep/n kept/n other/f")
	comparison, err := p.CompareAll(t.Context(), before, p.mustCreatePoint())
	require.NoError(t, err)
	require.Equal(t, "d/f", comparison.Changes[1].Path)
	require.ErrorContains(t, before.RevertChanges(t.Context(), p.dir, comparison.Changes[1:2]), `open directory "d"`)
	assert.Equal(t, "2\n", p.readFile("other/f"))

	require.NoError(t, before.RevertChanges(t.Context(), p.dir, comparison.Changes))
	assert.Equal(t, expected, describeFiles(t, p.dir))
	assert.DirExists(t, p.resolvePath("kept"))
	assert.NoDirExists(t, p.resolvePath("new"))
}

func TestPreviewCommitHasCheckoutBytes(t *testing.T) {
	p := newGitProject(t, `git config filter.r.clean 'tr a-y b-z'; git config filter.r.smudge 'tr b-z a-y'; printf '* text=auto\n*.r filter=r\n' > .gitattributes
		echo abc | tee same.r changed.r; printf 'a\r\n' > crlf`+commitAll+"echo def > changed.r; echo A=1 > .env")
	base, err := p.PreviewCommit(t.Context(), "HEAD", p.limits, t.TempDir())
	require.NoError(t, err)
	assert.Equal(t, []string{"modified changed.r private=false unheld=false"}, p.mustCompareAll(base, p.mustCreatePoint()))
	exported := t.TempDir()
	require.NoError(t, base.Export(t.Context(), exported, ExportOptions{}))
	content, err := os.ReadFile(exported + "/changed.r")
	require.NoError(t, err)
	assert.Equal(t, "abc\n", string(content))

	_, err = p.PreviewCommit(t.Context(), "--absent", p.limits, t.TempDir())
	assert.ErrorContains(t, err, `cannot read revision "--absent"`)
}

func TestConversionRulesMatchAttributesFiles(t *testing.T) {
	for content, expected := range map[string]string{
		"*.txt text\n":                     "lineEndings",
		"\ufeff*.txt text\r\n":             "lineEndings",
		"  \"a.txt\"\teol=crlf":            "lineEndings",
		"sub/*.TXT filter=lfs -text\r\n":   "filters",
		"[attr]big filter=lfs\n*.psd big":  "filters",
		"# *.txt text\n*.txt -text binary": "",
		"/a.txt text\n*.txt context=3":     "",
	} {
		rules, actual := conversionRules{}.addAttributes(content, ""), ""
		if rules.filters.Matches("sub/", "a.txt") {
			actual = "filters"
		} else if rules.lineEndings.Matches("sub/", "a.txt") {
			actual = "lineEndings"
		}
		assert.Equal(t, expected, actual, content)
	}
}

func TestPointHoldsExactBytesUnderAutoCRLF(t *testing.T) {
	p := newGitProject(t, `git config core.autocrlf true; printf 'a\r\n' > small; yes "$(printf 'a\r')" | head -c 3000000 > large`+commitAll)
	p.waitUntilIndexIsTrusted()
	point := p.mustCreatePoint()
	assert.Equal(t, "a\r\n", p.readPointFile(point, "small"))
	assert.Len(t, p.readPointFile(point, "large"), 3000000)

	p.runShell("git config core.autocrlf false")
	p.mustCreatePoint()
	p.mustMaintain()
	assert.Equal(t, "a\r\n", p.readPointFile(p.mustCreatePoint(), "small"), "maintenance detects a conversion that is no longer configured")
}
