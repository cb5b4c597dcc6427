package proposal

import (
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/policy"
)

func buildProject(files map[string]string) fstest.MapFS {
	project := fstest.MapFS{}
	for name, text := range files {
		project[name] = &fstest.MapFile{Data: []byte(text), Mode: 0o755}
	}
	return project
}

func TestProposeChecks(t *testing.T) {
	type files = map[string]string
	const vitest = `{"scripts": {"test": "vitest run"}}`
	for _, c := range []struct {
		files    files
		expected string
	}{
		{files{"README.md": ""}, ""},
		{files{"go.mod": "", "tools/go.mod": ""}, "test: go test ./..."},
		{files{"go.work": "", "a/go.mod": ""}, "test: go test work"},
		{files{"go.mod": "", "Makefile": "\ufeffbuild test: deps\r\n\tgo test\r\nlint:"}, "test: make test; lint: make lint"},
		{files{"go.mod": "", "Makefile": ".PHONY: test\ntest := 1\ntest ::= 2\n# test: x\nall:\n\ttest: x\nlint:\n"}, "lint: make lint; test: go test ./..."},
		{files{"package.json": "\ufeff" + vitest}, "test: npm test"},
		{files{"package.json": vitest, "pnpm-lock.yaml": ""}, "test: pnpm test"},
		{files{"package.json": vitest, "yarn.lock": ""}, "test: yarn test"},
		{files{"package.json": vitest, "bun.lock": ""}, "test: bun run test"},
		{files{"package.json": `{"packageManager": "pnpm@10.0.0", "scripts": {"test": "jest", "typecheck": "tsc", "lint": "eslint ."}}`, "yarn.lock": ""},
			"test: pnpm test; typecheck: pnpm run typecheck; lint: pnpm run lint"},
		{files{"package.json": `{"scripts": {"test": "echo \"Error: no test specified\" && exit 1", "lint": "eslint --fix ."}}`}, ""},
		{files{"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest"}}`}, "test: npm run test:ci"},
		{files{"package.json": `{"scripts": {"test": "react-scripts test"}}`}, "test: CI=true npm run test"},
		{files{"package.json": `{"scripts": {"test": "ng test"}}`}, "test: npm run test -- --watch=false"},
		{files{"package.json": `{"workspaces": ["*"]}`, "web/package.json": vitest}, "test: npm test --workspaces --if-present"},
		{files{"pyproject.toml": "[tool.pytest.ini_options]\n[tool.ruff]\n", "uv.lock": ""}, "test: uv run --no-sync python -m pytest; lint: uv run --no-sync ruff check --no-fix"},
		{files{"pyproject.toml": "[tool.ruff]\n", ".venv/bin/python": "", "tests/test_a.py": "def test_a(): pass"}, "test: .venv/bin/python -m pytest; lint: .venv/bin/ruff check --no-fix"},
		{files{"pyproject.toml": "", "tests/test_a.py": "class A(unittest.TestCase): pass"}, "test: python3 -m unittest discover -s tests"},
		{files{"pyproject.toml": ""}, ""},
		{files{"Cargo.toml": "", "core/Cargo.toml": ""}, "test: cargo test --workspace --no-fail-fast"},
		{files{"pom.xml": ""}, "test: mvn -B --fail-at-end test"},
		{files{"build.gradle.kts": "", "gradlew": ""}, "test: ./gradlew --no-daemon --continue test"},
		{files{"go.mod": "", "package.json": vitest}, "test: go test ./...; test-node: npm test"},
		{files{"api/go.mod": "", "my [web]: app/package.json": vitest, "node_modules/package.json": vitest},
			`test-api: cd ./api && go test ./...; test-my-web-app: cd './my [web]: app' && npm test`},
	} {
		checks, notes := ProposeChecks(buildProject(c.files))
		assert.Empty(t, notes)
		if c.expected == "" {
			assert.Empty(t, checks, c.files)
			continue
		}
		effective := policy.ResolveFiles("/", map[string]string{".ward/policy.yaml": FormatPolicy(checks)})
		require.NoError(t, effective.Err)
		var actual []string
		for _, check := range effective.Checks {
			actual = append(actual, check.Name+": "+check.Run)
		}
		assert.Equal(t, c.expected, strings.Join(actual, "; "), c.files)
	}
}

func TestProposedPathsCoverAllButMarkdown(t *testing.T) {
	checks, _ := ProposeChecks(buildProject(map[string]string{"go.mod": "", "[web]/Cargo.toml": ""}))
	require.Len(t, checks, 2)
	assert.True(t, policy.MatchPath(checks[0].Paths, "testdata/input.json"))
	assert.False(t, policy.MatchPath(checks[0].Paths, "docs/guide.md"))
	assert.True(t, policy.MatchPath(checks[1].Paths, "[web]/src/lib.rs"))
	assert.False(t, policy.MatchPath(checks[1].Paths, "main.go"))
}

func TestProposeChecksNamesUnusableFiles(t *testing.T) {
	checks, notes := ProposeChecks(buildProject(map[string]string{"go.mod": "", "a/package.json": "{", "b/package.json": `{"scripts": {"test": "jest --watch"}}`}))
	assert.Len(t, checks, 1)
	assert.Regexp(t, `(?s)^a/package.json is skipped: .*b/package.json: .* never exits`, strings.Join(notes, "\n"))
}

func TestUnittestIsProposedOnlyIfItRunsEveryTest(t *testing.T) {
	for extraFile, expected := range map[string]string{
		"tests/__init__.py":    "python3 -m unittest discover -s tests -t .",
		"tests/unit/test_b.py": "python3 -m pytest",
	} {
		testCase := &fstest.MapFile{Data: []byte("class T(unittest.TestCase): pass")}
		checks, _ := ProposeChecks(fstest.MapFS{"pyproject.toml": {}, "tests/test_a.py": testCase, extraFile: testCase})
		require.Len(t, checks, 1)
		assert.Equal(t, expected, checks[0].Run)
	}
}
