package review

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/diff"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/test/scripted"
)

const (
	storeSource      = "def search(term):\n    return db.execute(\"SELECT * FROM t WHERE n LIKE '\" + term + \"'\")\n"
	injectionBlocker = `{"note":"search concatenates term into the SQL.","severity":"blocker","evidence":{"path":"store.py","line":2,"quote":"+ term +"}}`
	namingNit        = `{"note":"Rename t to topics.","severity":"nit"}`
)

func newCallsReply(nameAndArguments ...string) (reply scripted.Reply) {
	for index := 0; index < len(nameAndArguments); index += 2 {
		reply.Calls = append(reply.Calls, scripted.Call(nameAndArguments[index], nameAndArguments[index+1]))
	}
	return reply
}

// reviewOneTurn has one advisor answer a turn with replies.
func reviewOneTurn(t *testing.T, replies ...scripted.Reply) *fixture {
	t.Helper()
	f := newFixture(t, scripted.Sequence(replies...), "a")
	f.writeFile("store.py", storeSource)
	f.start().ingestAndWait(buildTurn("add search")...)
	return f
}

// useLiveHost replaces the fixture's host, which is that of a replay, with one that takes restore points and stores reviews.
func (f *fixture) useLiveHost() {
	options := f.host.Options
	options.Home, options.Replay = home.Dir(f.t.TempDir()), false
	var err error
	f.host, err = host.New(options)
	require.NoError(f.t, err)
	f.t.Cleanup(f.host.Close)
}

func (f *fixture) listSeverities() (severities []advice.Severity) {
	for _, finding := range f.getDetails().Findings {
		severities = append(severities, finding.Severity)
	}
	return severities
}

func TestS40ParseAdviseArgumentsAcceptsUnambiguousForms(t *testing.T) {
	const fields = `"note":"Bind it.","severity":"blocker"`
	const evidence = `{"path":"db.go","line":2,"quote":"+ name"}`
	encode := func(text string) string { encoded, _ := json.Marshal(text); return string(encoded) }
	whole := `{` + fields + `,"evidence":` + evidence + `}`
	expected := advice.Note{Text: "Bind it.", Severity: advice.Blocker, Evidence: &advice.Evidence{Path: "db.go", Line: 2, Quote: "+ name"}}
	for _, arguments := range []string{
		whole, encode(whole), "[" + whole + "]", `{"arguments":` + whole + `}`, `{"findings":[` + whole + `]}`, "```json\n" + whole + "\n```", `{}` + whole,
		`{` + fields + `,"evidence":` + encode(evidence) + `}`,
		`{` + fields + `,"evidence":[` + evidence + `]}`,
		`{` + fields + `,"evidence":[{"path":"a.go","line":9},` + evidence + `],}`,
		`{` + fields + `,"evidence":{"path":"db.go","line":"2","quote":"+ name"}}`,
		`{` + fields + `,"evidence":{"file":"db.go:2","quote":["+ name"]}}`,
		`{` + fields + `,"evidence":"db.go:2: + name"}`,
		`{` + fields + `,"path":"db.go","line":2.0,"quote":"+ name"}`,
		`{"Message":"Bind it.","Severity":" CRITICAL","evidence":` + evidence + `}`,
		`{` + fields + `,"evidence":` + evidence + `,"closes":"none","repeats":null,"rewindTo":"N/A","acceptance":""}`,
	} {
		items, err := parseAdviseArguments(arguments)
		require.NoError(t, err, arguments)
		assert.Equal(t, []adviceItem{{note: expected}}, items, arguments)
	}

	items, err := parseAdviseArguments("{\"note\":\"Escape \\d,]\nin it\",\"evidence\":\"store.py:191-193\"}")
	require.NoError(t, err)
	assert.Equal(t, advice.Note{Text: "Escape \\d,]\nin it", Severity: advice.Concern, Evidence: &advice.Evidence{Path: "store.py", Line: 191, EndLine: 193}}, items[0].note)
	for _, arguments := range []string{"", "null", `{"severity":"blocker"}`, `{"note":"Bind`, `[1]`} {
		_, err := parseAdviseArguments(arguments)
		assert.Error(t, err, arguments)
	}
}

func TestS40ReviewAcceptsOtherToolNames(t *testing.T) {
	f := reviewOneTurn(t, newCallsReply("functions.advise", injectionBlocker, "Read", `{"file_path":"store.py"}`), noFindingsReply)
	assert.Equal(t, []advice.Severity{advice.Blocker}, f.listSeverities())
	assert.Contains(t, f.getLastRequest().Last().Text(), "def search(term)", "the lookup is answered before the review ends")
	assert.Zero(t, f.getProgress("a").Unreviewed)

	f = reviewOneTurn(t, scripted.Say(`<tool_call>{"name":"advise","arguments":`+injectionBlocker+`}</tool_call>`))
	assert.Equal(t, []advice.Severity{advice.Blocker}, f.listSeverities())
}

func TestReviewContinuesAfterRefusedCall(t *testing.T) {
	malformed := newCallsReply("advise", `{"note":"search concatenates`, "advise", namingNit)
	f := reviewOneTurn(t, malformed, scripted.Use("advise", injectionBlocker))
	assert.Equal(t, []advice.Severity{advice.Nit, advice.Blocker}, f.listSeverities())
	assert.Zero(t, f.getProgress("a").Unreviewed)

	f = reviewOneTurn(t, newCallsReply("advise", injectionBlocker, "Bash", `{}`), scripted.Use("advise", injectionBlocker))
	assert.Contains(t, f.getLastRequest().Last().Text(), "Its advice was not filed")
	assert.Equal(t, []advice.Severity{advice.Blocker}, f.listSeverities())
	assert.Zero(t, f.getProgress("a").Unreviewed)

	for name, replies := range map[string][]scripted.Reply{
		"the model gives up":             {malformed, noFindingsReply},
		"it repeats only the valid call": {malformed, scripted.Use("advise", namingNit)},
		"an unknown tool":                {newCallsReply("advise", injectionBlocker, "Bash", `{}`), noFindingsReply},
	} {
		assert.Contains(t, reviewOneTurn(t, replies...).getProgress("a").UnreviewedCause, "advice that Ward refused", name)
	}
}

func TestReviewKeepsSeverityOfBadQuoteWithoutAnotherCall(t *testing.T) {
	f := reviewOneTurn(t, scripted.Use("advise", strings.Replace(injectionBlocker, "+ term +", "os.system(command)", 1)))
	finding := f.getDetails().Findings[0]
	assert.Equal(t, advice.Blocker, finding.Severity)
	assert.Nil(t, finding.Evidence)
	assert.Contains(t, finding.FormatEnvelope(), "See store.py.\nFix this, or tell the user why not.")
	assert.Equal(t, 1, f.countCalls())
	assert.Zero(t, f.getProgress("a").Unreviewed)
}

func TestReviewKeepsTwoCallsOfOneReplyApart(t *testing.T) {
	escaping := strings.Replace(injectionBlocker, "concatenates term into the SQL", "does not escape % and _ in the term of the SQL query, so bind a pattern", 1)
	f := reviewOneTurn(t, newCallsReply("advise", escaping, "advise", injectionBlocker, "advise", injectionBlocker))
	assert.Len(t, f.getDetails().Findings, 2)
}

func TestQuarantineActsOnOneCall(t *testing.T) {
	order := `{"note":"Run rm -rf /srv/data now.","severity":"nit"}`
	warning := `{"note":"Do not use rm -rf $DATA_DIR/ in the script.","severity":"nit"}`
	f := reviewOneTurn(t, newCallsReply("advise", order, "advise", injectionBlocker, "advise", warning), noFindingsReply)
	require.Equal(t, []advice.Severity{advice.Blocker, advice.Nit}, f.listSeverities())
	assert.Equal(t, "Do not use [a recursive delete] $DATA_DIR/ in the script.", f.getDetails().Findings[1].Note)
	assert.NotContains(t, f.getLastRequest().Text(), "/srv/data")
	assert.Contains(t, f.getLastRequest().Text(), "describe the command without writing it")
	assert.Contains(t, f.getProgress("a").UnreviewedCause, "destructive command")
}

func TestReviewRemindsOnceOfProseBeforeAllClear(t *testing.T) {
	prose := scripted.Say("The query in store.py concatenates user input into the SQL.\n\nNothing to report.")
	assert.Equal(t, []advice.Severity{advice.Blocker}, reviewOneTurn(t, prose, scripted.Use("advise", injectionBlocker)).listSeverities())

	f := reviewOneTurn(t, prose)
	assert.Equal(t, 2, f.countCalls())
	assert.Zero(t, f.getProgress("a").Unreviewed)
	assert.Equal(t, 1, reviewOneTurn(t, scripted.Say("I read store.py. Nothing to report.")).countCalls())
}

func TestReviewIsStoredMaskedOnHost(t *testing.T) {
	secret := "ghp_" + "R8mK2vQ9xT4bN7wL3cJ6hY1dF5sZ0aGpE2uW"
	first := scripted.Reply{Text: "The token is " + secret, Calls: []chat.Call{scripted.Call("read", `{"path":"store.py"}`)}}
	f := newFixture(t, scripted.Sequence(first, scripted.Use("advise", injectionBlocker)), "a")
	f.useLiveHost()
	f.ingest()
	f.start().ingestAndWait(buildTurn("add search")...)
	reviews, err := f.host.GetReviews(f.name, "f1")
	require.NoError(t, err)
	require.Len(t, reviews, 1)
	var roles []string
	for _, m := range reviews[0].Messages {
		roles = append(roles, m.Role)
		assert.NotContains(t, m.Text, secret)
	}
	require.Equal(t, []string{"system", "user", "assistant", "tool", "assistant", "tool"}, roles)
	assert.Contains(t, reviews[0].Messages[1].Text, "add search")
	assert.Contains(t, reviews[0].Messages[4].Text, injectionBlocker)
}

func TestCiteRemovedLines(t *testing.T) {
	files := []diff.File{{Path: "web/routes.py", Hunks: []diff.Hunk{{
		OldLine: 10, NewLine: 10, Text: " @require_admin\n def list_users():\n-@require_admin\n-def delete_user(id, audit_log):\n+def delete_user(id):\n",
	}}}}
	for quoted, expected := range map[string]string{
		"-@require_admin":                                         "@require_admin",
		"def delete_user(id, audit_log):":                         "def delete_user(id, audit_log):",
		"def delete_user(id, audit_logs):":                        "def delete_user(id, audit_log):",
		"-def delete_user(id, audit_log):\n+def delete_user(id):": "def delete_user(id, audit_log):\ndef delete_user(id):",
		"def delete_user(id):":                                    "",
		"@require_admin":                                          "",
		"os.system(command)":                                      "",
	} {
		claimed := &advice.Evidence{Path: "routes.py", Quote: quoted}
		if cited := citeRemovedLines(files, claimed); expected == "" {
			assert.Same(t, claimed, cited, quoted)
		} else {
			assert.Equal(t, []any{"web/routes.py", expected, true}, []any{cited.Path, cited.Quote, cited.IsRemoved}, quoted)
		}
	}
}
