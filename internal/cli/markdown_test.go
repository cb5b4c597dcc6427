package cli

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/cli/replay"
)

func TestPrintMarkdownEscapesModelText(t *testing.T) {
	var out strings.Builder
	printMarkdown(&app{Streams: Streams{Out: &out}}, replay.Report{Verdict: "none", Findings: []replay.Finding{{
		Sources: []string{"security"}, Kind: "advice", Severity: advice.Blocker, State: advice.Open, Seq: 3,
		Note: "```\n@team <img src=x>\r[a](b)", Evidence: &advice.Evidence{Path: "`a`\n\n@team", Line: 1},
	}}})
	assert.Contains(t, out.String(), "**blocker** from `security` (advice), event 3, at `` `a`  @team:1 ``\n\n````text\n```\n@team <img src=x> [a](b)\n````\n")
}
