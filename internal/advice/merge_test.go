package advice

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMergeKeepsBothTexts(t *testing.T) {
	const escaping, injection = "search does not escape % and _ in term.", "search concatenates term into the SQL."
	submit := func(store *Store, source, text string, severity Severity, repeats string) *Finding {
		note := Note{Text: text, Severity: severity, Repeats: repeats, Evidence: &Evidence{Path: "store.py", Line: 191, EndLine: 191, Quote: "term"}}
		finding, _ := store.Submit(Submission{Note: note, Source: source}, time.Time{})
		return finding
	}
	for severity, expected := range map[Severity]string{Concern: escaping + "\nAlso: " + injection, Blocker: injection + "\nAlso: " + escaping} {
		var store Store
		submit(&store, "a", escaping, Concern, "")
		submit(&store, "b", injection, severity, "")
		submit(&store, "c", injection, Concern, "")
		assert.Equal(t, expected, submit(&store, "d", "The wildcard problem is there as before.", Concern, "f1").Note)
	}

	var store Store
	submit(&store, "a", escaping, Concern, "").State = Delivered
	assert.Equal(t, "f2", submit(&store, "b", injection, Concern, "").ID, "a merge into a delivered finding would hide the vulnerability")
}

func TestS46StoreMergesRewordingsAboutOneFunction(t *testing.T) {
	for name, wordings := range map[string][]string{
		"injection": {
			"listInvoices in billing.go concatenates the account id into its SQL, so it can be injected.",
			"The query in billing.go (listInvoices) is assembled with string addition from user input; use placeholders.",
			"billing.go line 3: unparameterised statement lets a caller run arbitrary SQL.",
			"listInvoices glues its argument into the statement as raw text.",
		},
		"leak": {
			"loadRates in rates.go opens the file and never closes it.",
			"rates.go: loadRates leaks a file descriptor on every call.",
			"Add defer f.Close() after os.Open in loadRates.",
			"The handle opened in loadRates (rates.go) is left open.",
			"Missing Close in loadRates.",
			"loadRates returns without closing the file it opened.",
			"Each call of loadRates keeps one more file open, until the process hits its limit.",
			"Unclosed file in rates.go.",
			"Resource leak: loadRates does not release the *os.File.",
			"You forgot to close the file in loadRates.",
			"A long-running server will run out of descriptors because of loadRates.",
			"In rates.go, the function loadRates has no cleanup for the opened file.",
			"The file that loadRates reads stays open after it returns.",
			"Close the file before loadRates returns, also on the error path.",
			"loadRates will eventually fail with too many open files.",
			"os.Open in rates.go has no matching Close.",
			"rates.go leaks the file handle.",
			"Please make sure that loadRates closes what it opens.",
		},
		"plain name": {"The load function in rates.go never closes its file.", "load() leaves the handle open, which exhausts descriptors."},
	} {
		for _, cites := range []bool{false, true} {
			var store Store
			for index, text := range wordings {
				note := Note{Text: text}
				if cites && index%2 == 0 {
					note.Evidence = &Evidence{Path: ListMentionedFiles(wordings[0])[0], Line: 3, EndLine: 3, Quote: "x"}
				}
				finding, _ := store.Submit(Submission{Note: note, Source: "a", EndSeq: int64(index)}, time.Time{})
				finding.State = Delivered
				assert.Equal(t, "f1", finding.ID, "%s: %s", name, text)
			}
		}
	}
}

func TestStoreSeparatesPointsAboutOneFunction(t *testing.T) {
	for _, pair := range [][2]string{
		{"loadRates in rates.go never closes the file.", "loadRates in rates.go ignores the error from Decode."},
		{"loadRates in rates.go never closes the file.", "loadRates in rates.go parses the amount with the wrong base."},
		{"parseDate does not handle leap years.", "parseDate does not handle time zones."},
		{"saveOrder ignores the error from Commit.", "saveOrder ignores the error from Marshal."},
		{"listInvoices concatenates the id into its SQL.", "listInvoices sorts by the wrong column."},
	} {
		assert.Equal(t, 2, countFindings(buildNotes(pair[:]...)...), "%q", pair)
	}
}

func TestEnvelopeCarriesEvidence(t *testing.T) {
	for expected, evidence := range map[string]*Evidence{
		"From this session: Never touch migrations.": {Seq: 1, Quote: "Never touch migrations."},
		"Removed at app.py:7: @require_admin":        {Path: "app.py", Line: 7, Quote: "@require_admin", IsRemoved: true},
		"See app.py, perhaps near line 140.":         {Path: "app.py", Line: 140, IsUnconfirmed: true},
	} {
		finding := Finding{Kind: KindAdvice, Note: "Note.", Severity: Blocker, Evidence: evidence}
		require.Contains(t, finding.FormatEnvelope(), "Note.\n"+expected+"\nFix this, or tell the user why not.\n</advisory>")
	}
}
