//go:build e2e

package check

import (
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/check/sandbox"
)

// project has a function whose result is 10 + 1 in sourcePath, and three tests in testPath: of that function, an unrelated one,
// and one that fails. newTests replaces the comment NEW, and declares a vacuous test and one that expects 12.
type project struct {
	name, setup, run               string
	files                          map[string]string
	sourcePath, testPath, newTests string
}

const pythonTests = `from shop import total

def test_total():
    assert total() == 11

def test_unrelated():
    assert total() > 0

def test_old():
    assert total() == 0
# NEW
`

const nodeTests = `import assert from "node:assert";
import { test } from "node:test";
import { total } from "@shop/cart";

test("total", () => { assert.equal(total(), 11); });
test("unrelated", () => { assert.ok(total() > 0); });
test("old", () => { assert.equal(total(), 0); });
// NEW
`

var projects = []project{
	{
		name: "python editable install", run: ".venv/bin/python -m pytest -q", sourcePath: "src/shop/__init__.py", testPath: "tests/test_shop.py",
		// An editable install is a .pth file that names the source directory.
		setup:    `python3 -m venv --without-pip --system-site-packages .venv && echo "$PWD/src" > "$(echo .venv/lib/python3*/site-packages)/__editable__.shop.pth"`,
		files:    map[string]string{".gitignore": ".venv\n__pycache__\n", "src/shop/__init__.py": "def total():\n    return 10 + 1\n", "tests/test_shop.py": pythonTests},
		newTests: "\ndef test_vacuous():\n    assert total()\n\ndef test_real():\n    assert total() - 12 == 0\n",
	},
	{
		name: "npm workspace", run: "npm test", setup: "npm install --offline --no-audit", sourcePath: "packages/cart/index.ts", testPath: "packages/app/cart.test.ts",
		files: map[string]string{
			".gitignore": "node_modules\n", "package.json": `{"type": "module", "workspaces": ["packages/*"], "scripts": {"test": "node --test"}}`,
			"packages/cart/package.json": `{"name": "@shop/cart", "version": "1.0.0", "type": "module", "exports": "./index.ts"}`,
			"packages/cart/index.ts":     "export function total(): number { return 10 + 1; }\n",
			"packages/app/package.json":  `{"name": "app", "type": "module"}`, "packages/app/cart.test.ts": nodeTests,
		},
		newTests: "\ntest('vacuous', () => { assert.ok(total()); });\ntest('real', () => { assert.ok(total() - 12 === 0); });\n",
	},
	{
		name: "rust inline tests", run: "cargo test", setup: "cargo build --offline", sourcePath: "src/lib.rs", testPath: "src/lib.rs",
		files: map[string]string{
			".gitignore": "target\n", "Cargo.toml": "[package]\nname = \"shop\"\nversion = \"0.1.0\"\nedition = \"2024\"\n[lib]\ndoctest = false\n",
			"src/lib.rs": `pub fn total() -> u32 { 10 + 1 }

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn total_is_right() { assert_eq!(total(), 11, "}}"); }

    #[test]
    fn old() { assert_eq!(total(), 0); }
    // NEW
}
`,
		},
		newTests: "\n    #[test]\n    fn vacuous() { assert!(total() > 0); }\n\n    #[test]\n    fn real() { assert!(total() + 1 == 13); }\n",
	},
}

func assertNames(t *testing.T, expected string, names []string, detail any) {
	t.Helper()
	if assert.Len(t, names, 1, "%+v", detail) {
		assert.Contains(t, names[0], expected)
	}
}

// TestEvaluateWithRealRunners covers each backend, because only namespaces put a scratch copy at the workspace's path.
func TestEvaluateWithRealRunners(t *testing.T) {
	backends := []sandbox.Backend{sandbox.Detect(), sandbox.None}
	if runtime.GOOS == "linux" {
		backends[1] = sandbox.Landlock
	}
	for _, p := range projects {
		for _, backend := range slices.Compact(backends) {
			t.Run(p.name+"/"+string(backend), func(t *testing.T) {
				t.Parallel()
				f := newFixture(t, p.files)
				f.Backend = backend
				f.runShell(p.setup)
				check, earlier := newCheck(p.run), f.createPoint()

				f.replaceText(p.sourcePath, "10 + 1", "10 + 2")
				facts, _ := f.evaluate(check, earlier)
				require.Equal(t, Failed, facts.Outcome, "%+v", facts)
				assert.True(t, facts.IsNewFailure)
				assertNames(t, "total", facts.NewFailures, facts)
				assertNames(t, "old", facts.OldFailures, facts)

				f.replaceText(p.testPath, " 11", " 12")
				content, err := os.ReadFile(filepath.Join(f.Dir, p.testPath))
				require.NoError(t, err)
				f.writeFiles(map[string]string{p.testPath: strings.Replace(string(content), "NEW", p.newTests, 1)})
				current := f.createPoint()
				facts, err = f.Evaluate(t.Context(), check, earlier, current)
				require.NoError(t, err)
				assert.False(t, facts.IsNewFailure, "%+v", facts)
				assertNames(t, "total", facts.Weakened.Tests, facts)

				const listFiles = "find . -type f -exec cksum {} + | sort"
				before := f.runShell(listFiles)
				vacuous, err := f.FindVacuousTests(t.Context(), check, earlier, current)
				require.NoError(t, err)
				assertNames(t, "vacuous", vacuous.Tests, vacuous)
				assert.Equal(t, before, f.runShell(listFiles), "a scratch run changed the workspace")
			})
		}
	}
}
