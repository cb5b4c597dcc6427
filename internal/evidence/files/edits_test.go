package files

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestClassifyEditSeparatesLogicFromLayout(t *testing.T) {
	for _, c := range []struct {
		name, before, after string
		expected            EditEffect
	}{
		{"a.ts", "sum(\n  a,\n  b,\n);", "sum(a, b)", Cosmetic},
		{"a.ts", "f('a b')", `f("a b") // why`, Cosmetic},
		{"a.ts", "import a from 'a'\nimport b from 'b'", "import b from 'b'", Cosmetic},
		{"a.go", "x := f() //nolint:errcheck\r\n", "// why\nx := f()\n", Cosmetic},
		{"a.py", "def f():\n  \"\"\"Add.\"\"\"", "def f():\n  \"\"\"Add up.\n\n  :param x: y\n  \"\"\"", Cosmetic},
		{"a.py", "f(\n    a,\n)", "f(a)  # noqa", Cosmetic},
		{"a.go", "fmt.Println(a)\nreturn a", "return a", Cleanup},
		{"a.go", "return a", "fmt.Println(a)\nreturn a", Logic},
		{"a.ts", "f('a b')", "f('ab')", Logic},
		{"a.ts", "get('http://a')", "get('http://b')", Logic},
		{"a.ts", "import a from 'a'", "import a from 'b'", Logic},
		{"a.go", "//go:build linux", "//go:build ignore", Logic},
		{"a.py", "if a:\n  b()\n  c()", "if a:\n  b()\nc()", Logic},
		{"a.py", "q = \"\"\"a\"\"\"", "q = \"\"\"b\"\"\"", Logic},
	} {
		assert.Equal(t, c.expected, ClassifyEdit(c.name, c.before, c.after), "%q to %q", c.before, c.after)
	}
}
