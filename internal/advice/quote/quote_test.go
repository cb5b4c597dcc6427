package quote

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
)

const source = "def search(term):\r\n    sql = \"SELECT * FROM items WHERE name LIKE '%\" + term + \"%' ORDER BY id\"\r\n    log(sql)\r\n    return db.execute(sql) < 3\r\n"

func TestFindRepairsQuotes(t *testing.T) {
	for quoted, expected := range map[string]Match{
		`+ term +`:                         {Line: 2, EndLine: 2, IsVerbatim: true},
		`sql = "SELECT * FROM items ...`:   {Line: 2, EndLine: 2},
		"3\t    log(sql)":                  {Line: 3, EndLine: 3},
		"store.py:3:    log(sql)":          {Line: 3, EndLine: 3},
		"+    log(sql)\n+    return db":    {Line: 3, EndLine: 4},
		"`db.execute(sql)`":                {Line: 4, EndLine: 4},
		"```python\nlog(sql)\n```":         {Line: 3, EndLine: 3},
		"def search(term): […] db.execute": {Line: 1, EndLine: 4},
		"execute(sql) &lt; 3":              {Line: 4, EndLine: 4},
		"db.execute ... def search":        {},
		"...":                              {},
		"d...s":                            {},
		"":                                 {},
	} {
		assert.Equal(t, expected, NewText(source).Find(quoted, 1), quoted)
	}
	assert.Equal(t, 7, NewText(source+source).Find("log(sql)", 6).Line, "the nearest occurrence")
}

func TestFindApproximateToleratesFewEdits(t *testing.T) {
	text := NewText(strings.Repeat("pass\n", 100_000) + source)
	match := text.FindApproximate(`sql = "SELECT * FROM items WHERE name LIKE '%" + term + "%'" )`, 99_990)
	assert.Equal(t, Match{Line: 100_002, EndLine: 100_002}, match)
	assert.Contains(t, text.Repair("", match), "ORDER BY id")
	assert.Zero(t, text.FindApproximate(`sql = "DELETE FROM users WHERE id = " + user`, 100_002))
	assert.Zero(t, NewText("").FindApproximate("return db.execute(sql)", 5))
}
