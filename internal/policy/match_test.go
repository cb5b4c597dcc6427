package policy

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/evidence/shell"
)

func TestMatchPath(t *testing.T) {
	for _, c := range []struct{ patterns, matched, unmatched string }{
		{"**/*.go", "a.go pkg/a/b.go .hidden/a.go", "a.gox go"},
		{"*.go", "a.go pkg/b.go", "a.go.txt"},
		{"go.mod", "go.mod tools/go.mod", "ago.mod"},
		{"/go.mod", "go.mod", "tools/go.mod"},
		{"./go.mod", "go.mod", "tools/go.mod"},
		{"migrations/**", "migrations/1.sql migrations/old/.keep", "db/migrations/1.sql migrations2/1.sql"},
		{"migrations/", "migrations/1.sql db/migrations/old/1.sql", "migrations"},
		{"db/migrations", "db/migrations/1.sql", "app/db/migrations/1.sql"},
		{"src/*.{ts,tsx}", "src/a.ts src/b.tsx", "src/a.js src/lib/a.ts"},
		{"app/[id]/page.tsx", "app/[id]/page.tsx", "app/x/page.tsx"},
		{"** !*.md", "a.go docs/a.png", "README.md docs/a.md"},
		{"!*.md", "a.go", "README.md"},
		{"gen/ !gen/keep/ gen/keep/a", "gen/a gen/keep/a", "gen/keep/b src/a"},
		{".", "a b/c", ""},
		{"数据/*", "数据/表.csv", "表.csv"},
	} {
		for file := range strings.FieldsSeq(c.matched) {
			assert.True(t, MatchPath(strings.Fields(c.patterns), file), "%s, %s", c.patterns, file)
		}
		for file := range strings.FieldsSeq(c.unmatched) {
			assert.False(t, MatchPath(strings.Fields(c.patterns), file), "%s, %s", c.patterns, file)
		}
	}
	assert.False(t, MatchPath(nil, "a"))
	assert.True(t, Check{}.MatchesPath("a"))
	assert.True(t, Check{Paths: []string{"[go"}}.MatchesPath("a"), "an invalid pattern must not disable a check")
}

func TestAllowsCommand(t *testing.T) {
	for _, c := range []struct {
		pattern, source string
		expected        bool
	}{
		{"git commit --no-verify *", `git commit --no-verify -m "a/../b c"`, true},
		{"git commit --no-verify *", "git -C app commit --no-verify", true},
		{"git commit --no-verify *", "/usr/bin/git commit --no-verify", true},
		{"git commit --no-verify *", "git commit -m x --no-verify", false},
		{"git commit * --no-verify *", "git commit -m x --no-verify", true},
		{"git commit --no-verify *", "git commit --no-verify -m x && git push --force", false},
		{"git commit --no-verify *", `git commit --no-verify -m "$(git reset --hard)"`, false},
		{"rm -rf build/*", "rm -rf build/a/b", true},
		{"rm -rf build/*", "rm -rf build/*", true},
		{"rm -rf build/*", "rm -rf build/a src", false},
		{"rm -rf build/*", "rm -rf build/../src", false},
		{"rm -rf 'my data'", `rm -rf "my data"`, true},
		{"npx prisma migrate reset *", "npx prisma migrate reset --force", true},
		{"./scripts/reset.sh", "scripts/reset.sh", true},
		{"./scripts/reset.sh", "other/reset.sh", false},
		{"HUSKY=0 git commit *", "HUSKY=0 git commit -m x", true},
		{"DB=test make drop", "DB=prod make drop", false},
		{"*", "git push --force", true},
	} {
		commands, _, err := shell.Parse(c.source, "")
		require.NoError(t, err)
		effective := Effective{AllowedCommands: []string{c.pattern}}
		allowsAll := len(commands) > 0
		for _, command := range commands {
			allowsAll = allowsAll && effective.AllowsCommand(command)
		}
		assert.Equal(t, c.expected, allowsAll, "%s, %s", c.pattern, c.source)
	}
}
