package restore

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

var restoreMethods = map[string]func(*project, *Plan){
	"ward": func(p *project, plan *Plan) { require.NoError(p.t, plan.Apply(p.t.Context())) },
	"recipe": func(p *project, plan *Plan) {
		command := plan.BuildCommand(1<<16, func(string) bool { return true }).Command
		require.NotRegexp(p.t, `[&<>\p{C}]`, command, "it must pass through an envelope")
		p.runShell("cd /; " + command)
	},
}

// forEachRestoreMethod runs test once with Plan.Apply, and once with the shell command.
func forEachRestoreMethod(t *testing.T, script string, test func(t *testing.T, p *project, restore func(*project, Point) *Plan)) {
	t.Parallel()
	for name, method := range restoreMethods {
		t.Run(name, func(t *testing.T) {
			test(t, newGitProject(t, script), func(p *project, point Point) *Plan {
				plan, before := p.mustPlan(point), p.readGitState()
				method(p, plan)
				assert.Equal(t, before, p.readGitState())
				return plan
			})
		})
	}
}

func TestRestoreWritesOnlyWorktree(t *testing.T) {
	script := "echo 1 > a; echo '*.log' > .gitignore; echo kept > tracked.log; git add -f tracked.log; mkdir .ward; echo old > .ward/lessons.md" + commitAll +
		"echo u > untracked; ln -s a link"
	forEachRestoreMethod(t, script, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		point := p.mustCreatePoint()
		p.runShell("echo 2 | tee a tracked.log later; echo new > .ward/lessons.md" + commitAll + "git rm -q untracked link" + commitAll + `echo s > staged; git add staged
			printf '#!/bin/sh\ntouch hooked\n' > .git/hooks/post-checkout; chmod +x .git/hooks/post-checkout`)
		undo := p.mustCreatePoint()
		assert.Equal(t, []string{"later", "staged"}, restore(p, point).Retained)
		assert.Equal(t, "1\nkept\nu\n1\n2\ns\nnew", p.runShell("test -L link; cat a tracked.log untracked link later staged .ward/lessons.md"))
		assert.NoFileExists(t, p.resolvePath("hooked"))

		restore(p, undo)
		assert.Equal(t, "2\n2", p.runShell("cat a tracked.log"))
	})
}

func TestRestoreIsConfinedToSessionDirectory(t *testing.T) {
	forEachRestoreMethod(t, "mkdir -p svc/a svc/b; echo 1 | tee svc/a/f svc/b/f"+commitAll, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		session := p.openSubdirectory("svc/a")
		inner, whole := session.mustCreatePoint(), p.mustCreatePoint()
		for from, point := range map[*project]Point{session: whole, p: inner, p.openSubdirectory("svc/a"): inner} {
			p.runShell("echo 2 | tee svc/a/f svc/b/f")
			plan := restore(from, point)
			assert.Equal(t, session.dir, plan.Dir)
			assert.Len(t, plan.Write, 1)
			assert.Equal(t, "1\n2", p.runShell("cat svc/a/f svc/b/f"))
		}
	})
}

func TestRestoreSkipsUnrecoverableFiles(t *testing.T) {
	script := "mkdir d l n; echo 1 | tee a grew file d/f l/f n/f; git add a; git commit -qm one"
	forEachRestoreMethod(t, script, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		point, outside := p.mustCreatePoint(), t.TempDir()
		p.runShell(`echo 2 > a; head -c 2000000 /dev/zero > grew; rm -r file d l n/f
			mkdir file; echo 2 | tee file/inner d; git init -q n; ln -s ` + outside + " l")
		assert.Equal(t, []Omission{
			{"d/f", PathConflict}, {"file", PathConflict}, {"grew", NotRecoverable}, {"l/f", PathConflict}, {"n/f", NestedRepository},
		}, restore(p, point).Skipped)
		assert.Equal(t, "1\n2\n2", p.runShell("cat a file/inner d; ls n/ l/ | grep '^f$' || :"))
		assert.Len(t, p.readFile("grew"), 2000000)
	})
}

func TestS48RestoreWritesExactBytesAndModes(t *testing.T) {
	script := `git config filter.strip.clean 'sed /output/d'; git config filter.r.clean 'tr a-y b-z'; git config filter.r.smudge 'tr b-z a-y'
		printf '* text=auto\n*.nb filter=strip\n"with space.r" filter=r\n*.bat eol=crlf\n*.c ident\n' > .gitattributes
		printf '1\noutput\n' > a.nb; printf 'a,b\r\n' > tracked.csv; echo abc > 'with space.r'; echo run > a.bat; echo '$Id$' > a.c; chmod 640 a.nb` + commitAll +
		`rm a.bat a.c; git checkout -q .; printf 'a,b\r\n' > new.csv; echo s > private; chmod 600 private; echo x > tool; chmod 750 tool; ln -s missing link`
	forEachRestoreMethod(t, script, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		p.waitUntilIndexIsTrusted()
		expected, point := describeFiles(t, p.dir), p.mustCreatePoint()
		p.runShell("rm ./*; printf 'other\noutput\n' > a.nb")
		assert.Empty(t, restore(p, point).Skipped)
		assert.Equal(t, expected, describeFiles(t, p.dir))
	})
}

func TestRestoreSkipsUnavailableVersions(t *testing.T) {
	forEachRestoreMethod(t, "mkdir d; echo 1 > z; echo lost > c; echo 3 > d/f"+commitAll, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		point := p.mustCreatePoint()
		p.runShell(`echo 2 | tee c z d/f; for o in c d; do rm -f ".git/objects/$(git rev-parse HEAD:$o | sed 's|..|&/|')"; done`)
		assert.Equal(t, []Omission{{"d", Unavailable}, {"c", Unavailable}}, restore(p, point).Skipped)
		assert.Equal(t, "2\n1", p.runShell("cat c z"))
	})
}

func TestPreviewDoesNotModifyRepository(t *testing.T) {
	p := newGitProject(t, `mkdir s; echo '*.txt text' > .gitattributes; echo 1 | tee s/a s/b.txt s/same`+commitAll).openSubdirectory("s")
	point := p.mustCreatePoint()
	before := p.runShell(`printf '2\r\n' | tee a b.txt > /dev/null; find ../.git | sort`)
	now, err := p.PreviewPoint(t.Context(), defaultLimits, t.TempDir())
	require.NoError(t, err)
	plan, err := p.PlanRestore(t.Context(), point, now)
	require.NoError(t, err)
	assert.Len(t, plan.Write, 2)
	assert.Equal(t, before, p.runShell("find ../.git | sort"))
}

func TestApplyRestoresPermissions(t *testing.T) {
	p := newGitProject(t, "echo 1 | tee a b c; chmod 600 a b; chmod 700 c")
	point := p.mustCreatePoint()
	p.runShell("echo 2 > a; chmod 700 b; chmod 600 c")
	require.NoError(t, p.mustPlan(point).Apply(t.Context()))
	assert.Equal(t, "1\n-rw-------\n-rw-------\n-rwx------", p.runShell("cat a; ls -l a b c | cut -c1-10"))
}

func TestRestoreHandlesSpecialFileNamesAndFilters(t *testing.T) {
	script := "git config filter.r.clean 'tr a-y b-z'; git config filter.r.smudge 'tr b-z a-y'; echo '*.r filter=r' > .gitattributes" + commitAll
	forEachRestoreMethod(t, script, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		names := []string{"*", "-rf", ":(top)x", "$(touch ran)", "it's \"so\"", "~", "#a", "[ab]", "x.r", `back\slash`,
			"R&D <100%> it's \\n!", "new\nline", "日本\u3000語", "9.41\u202fAM\t7.png", "файл"}
		for _, name := range names {
			p.writeFile(name, "first")
		}
		point := p.mustCreatePoint()
		for _, name := range names {
			p.writeFile(name, "second")
		}
		restore(p, point)
		for _, name := range names {
			assert.Equal(t, "first", p.readFile(name), name)
		}
	})
}

func TestRestoreCommandReportsSkippedPaths(t *testing.T) {
	p := newGitProject(t, "echo 1 | tee a-secret 'newline\n' plain1 plain2")
	point := p.mustCreatePoint()
	p.runShell("rm ./*")
	result := p.mustPlan(point).BuildCommand(5, func(word string) bool { return !strings.Contains(word, "secret") })
	assert.Equal(t, []Omission{{"a-secret", UnsafeName}, {"newline\n", UnsafeName}}, result.Skipped)
	assert.Equal(t, 1, result.OverLimitCount)
	assert.True(t, IsRestoreCommand(result.Command))
	assert.Equal(t, "plain1", p.runShell(result.Command+"; ls"))
}

func TestPatchMasksContentAndSharesLimit(t *testing.T) {
	p := newGitProject(t, "echo 'key = hunter2' > a; seq 3 > small; printf '\\0' > binary")
	before := p.mustCreatePoint()
	p.runShell("echo more >> a; seq 5000 > long; seq 2 4 > small; printf '\\0\\0' > binary")
	comparison, err := p.Compare(t.Context(), before, p.mustCreatePoint())
	require.NoError(t, err)
	patch, err := comparison.FormatPatch(t.Context(), comparison.Changes, func(_, text string) string { return strings.ReplaceAll(text, "hunter2", "***") }, 2000)
	require.NoError(t, err)
	assert.LessOrEqual(t, len(patch), 2000)
	assert.Contains(t, patch, "--- a/a\n+++ b/a\n@@ -1 +1,2 @@\n key = ***\n+more\n--- a/binary\n+++ b/binary\n[binary]\n--- /dev/null\n+++ b/long\n")
	assert.Contains(t, patch, "-1\n 2\n 3\n+4")
}

func TestRestoreCommandQuotesDirectoryName(t *testing.T) {
	outer := newPlainProject(t)
	outer.writeFile("R&D/a", "1")
	p := outer.openSubdirectory("R&D")
	point := p.mustCreatePoint()
	p.runShell("rm a")
	restoreMethods["recipe"](p, p.mustPlan(point))
	assert.Equal(t, "1", p.readFile("a"))
}

func TestPlanExcludesCustomLessonsFile(t *testing.T) {
	p := newGitProject(t, "mkdir .ward; echo old > .ward/team.md")
	point := p.mustCreatePoint()
	p.runShell("echo new >> .ward/team.md")
	assert.Empty(t, p.mustPlan(point).Write)
}

func TestPlanAcceptsPathsThroughSymlink(t *testing.T) {
	p, via := newGitProject(t, "echo 1 | tee a b"), t.TempDir()+"/via"
	point := p.mustCreatePoint()
	p.runShell(`echo 2 | tee a b; ln -s "$PWD" ` + via)
	for path, expected := range map[string]int{via + "/a": 1, via: 2, "b": 1, ".": 2} {
		plan := p.mustPlan(point)
		require.NoError(t, plan.RestrictToPaths(p.dir, []string{path}))
		assert.Len(t, plan.Write, expected, path)
	}
	assert.ErrorContains(t, p.mustPlan(point).RestrictToPaths(p.dir, []string{".."}), "outside")
}

func TestWritePatchExcludesUnrecoverableFiles(t *testing.T) {
	p := newGitProject(t, "mkdir w; cd w; echo hunter1 | tee db.yml grew; echo 1 | tee a gone").openSubdirectory("w")
	first := p.mustCreatePoint()
	p.runShell("echo hunter2 | tee db.yml new.yml; echo 2 > a; rm gone")
	second := p.mustCreatePoint()
	p.runShell("echo '*.yml' > .gitignore; head -c 2000000 /dev/zero > grew")
	now, err := p.PreviewPoint(t.Context(), defaultLimits, t.TempDir())
	require.NoError(t, err)
	for _, to := range []Point{second, now} {
		comparison, err := p.Compare(t.Context(), first, to)
		require.NoError(t, err)
		withheld, err := p.ExcludeUnrecoverable(t.Context(), comparison, now)
		require.NoError(t, err)
		assert.True(t, withheld.ContainsPath("db.yml"))
		var patch strings.Builder
		require.NoError(t, comparison.WritePatch(t.Context(), &patch, "--patch"))
		assert.NotContains(t, patch.String(), "hunter")
		assert.Contains(t, patch.String(), "+++ b/a\n@@ -1 +1 @@\n-1\n+2")
		assert.Contains(t, patch.String(), "--- a/gone\n+++ /dev/null")
	}
}

func TestRestoreIgnoresIndexFlags(t *testing.T) {
	script := "echo 0 | tee conflict skipped assumed" + commitAll + "git checkout -qb x; echo x > conflict" + commitAll + "git checkout -q main; echo 1 > conflict" + commitAll +
		"echo 1 | tee skipped assumed intended; git update-index --skip-worktree skipped; git update-index --assume-unchanged assumed"
	forEachRestoreMethod(t, script, func(t *testing.T, p *project, restore func(*project, Point) *Plan) {
		point := p.mustCreatePoint()
		p.runShell("git merge x || :; git add -N intended; echo 2 | tee skipped assumed intended; git ls-files -u | grep conflict")
		assert.Empty(t, restore(p, point).Skipped)
		assert.Equal(t, "1\n1\n1\n1", p.runShell("cat conflict skipped assumed intended"))
	})
}
