package advice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/advice/similarity"
)

func countFindings(notes ...Note) int {
	var store Store
	for i, note := range notes {
		store.Submit(Submission{Note: note, Source: "a", EndSeq: int64(i)}, time.Time{})
	}
	return len(store.Findings)
}

func buildNotes(texts ...string) (all []Note) {
	for _, text := range texts {
		all = append(all, Note{Text: text})
	}
	return all
}

func TestStoreMergesRewordedNotes(t *testing.T) {
	for name, wordings := range map[string][]string{
		"injection": {
			"The query in db.go concatenates user input; parameterize it.",
			"SQL injection risk in db.go: name goes into the statement unescaped.",
			"db.go builds SQL with Sprintf from the request, so an attacker controls the WHERE clause.",
			"Use a prepared statement for the lookup in db.go.",
			"Untrusted data reaches the SQL string. Use placeholders.",
			"db.go 中存在 SQL 注入，请改用参数化查询。",
		},
		"no known category": {
			"The retry loop in sync.go never backs off, so it hammers the server.",
			"sync.go retries in a tight loop without backing off and will hammer the server.",
			"Add backoff to the retry loop in sync.go: it hammers the server.",
		},
		"no file": {
			"You have not run the tests since changing the parser.",
			"The tests were not run after the parser change.",
			"Run the tests: the parser changed and they have not been run.",
		},
		"Chinese":    {"缓存没有设置过期时间，内存会一直增长。", "缓存没有过期时间，内存会不断增长。"},
		"whitespace": {"Rename the  flag to match the docs.", "rename the flag\nto match the docs"},
	} {
		assert.Equal(t, 1, countFindings(buildNotes(wordings...)...), name)
	}
}

func TestStoreSeparatesDifferentDefects(t *testing.T) {
	newCitedNote := func(text string, line int) Note {
		return Note{Text: text, Evidence: &Evidence{Path: "db.go", Line: line, EndLine: line}}
	}
	for name, pair := range map[string][]Note{
		"one file":                 buildNotes("The query in db.go concatenates user input.", "db.go: the rows are never closed after the query."),
		"one file, plain":          buildNotes("db.go logs the customer's address.", "db.go sorts by the wrong column."),
		"one category, two files":  buildNotes("SQL injection in db.go.", "SQL injection in report.go."),
		"two functions":            buildNotes("findUser in db.go has an SQL injection.", "deleteOrder in db.go has an SQL injection."),
		"two locations":            {newCitedNote("SQL injection here.", 10), newCitedNote("SQL injection here.", 90)},
		"two locations in words":   buildNotes("SQL injection at db.go:10.", "SQL injection at db.go:90."),
		"one line, two categories": {newCitedNote("The query is built by concatenation.", 10), newCitedNote("The error from this call is ignored.", 10)},
		"same sentence frame":      buildNotes("The handler does not validate the email field.", "The handler does not limit the upload size."),
		"one word apart":           buildNotes("Missing test for the empty cart.", "Missing test for the expired coupon."),
	} {
		assert.Equal(t, 2, countFindings(pair...), name)
	}
}

func TestStoreDoesNotMergeDefectsThroughVagueNote(t *testing.T) {
	assert.Equal(t, 2, countFindings(buildNotes("db.go concatenates the login into its query.", "SQL injection in db.go.", "The report SQL in db.go is open to injection.")...))
}

func TestIsFiller(t *testing.T) {
	for _, text := range []string{"", "LGTM!", "Looks good so far.", "No issues found (update 12).", "Nothing to report.", "Continue.", "Stop.", "Keep going, great work", "OK 👍", "看起来不错，请继续。", "没有发现问题"} {
		assert.True(t, similarity.IsFiller(text), text)
	}
	for _, text := range []string{"Stop: that deletes the backups.", "Looks good, but the test is skipped.", "No timeout.", "测试没有运行", "Add a nil check."} {
		assert.False(t, similarity.IsFiller(text), text)
	}
}
