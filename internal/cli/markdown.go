package cli

import (
	"cmp"
	"strings"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/cli/replay"
)

const formatMarkdown = "markdown"

// printMarkdown prints a report for a pull request. All text from a model or a session is put in code spans and
// fences, where no HTML, link, image or mention takes effect.
func printMarkdown(app *app, report replay.Report) {
	app.printf("## Ward review\n\n%s\n", formatSummary(report))
	printMarkdownLists(app, listBranchNotes(report))
	printMarkdownFindings(app, report)
}

// maxMarkdownItems keeps a report within the size of a pull request's comment.
const maxMarkdownItems = 30

func printMarkdownLists(app *app, lists []labelledList) {
	for _, list := range lists {
		app.printf("\n%s:\n\n", list.label)
		for _, item := range list.items[:min(len(list.items), maxMarkdownItems)] {
			app.printf("- %s\n", formatCodeSpan(item))
		}
		if omittedCount := len(list.items) - maxMarkdownItems; omittedCount > 0 {
			app.printf("- and %d more\n", omittedCount)
		}
	}
}

func printMarkdownFindings(app *app, report replay.Report) {
	for _, f := range report.Findings {
		app.printf("\n**%s** from %s (%s)%s", f.Severity, formatCodeSpan(strings.Join(f.Sources, ", ")), f.Kind, formatEvent(report, f.Seq))
		if location := formatLocation(f); location != "" {
			app.printf(", at %s", formatCodeSpan(location))
		}
		if f.State != advice.Open {
			app.printf(", %s", f.State)
		}
		app.printf("\n\n%s", formatCodeBlock(f.Note))
	}
	for _, evaluation := range report.Evaluations {
		app.printf("\n**Turn %d** is %s to %s\n\n%s", evaluation.Turn, formatCodeSpan(evaluation.Verdict), formatCodeSpan(evaluation.Advisor),
			formatCodeBlock(strings.Join(append(evaluation.Issues, evaluation.Advice), "\n")))
	}
	for _, unreviewed := range report.Unreviewed {
		app.printf("\n**Unreviewed** by %s%s\n\n%s", formatCodeSpan(cmp.Or(unreviewed.Advisor, "all")), formatEventSpan(report, unreviewed.AfterSeq+1, unreviewed.EndSeq), formatCodeBlock(unreviewed.Reason))
	}
}

func formatCodeSpan(text string) string {
	fence := buildFence(text, "`")
	if fence != "`" {
		text = " " + text + " "
	}
	return fence + sanitizeLine(text) + fence
}

// formatCodeBlock wraps long lines, because Markdown renderers do not wrap code.
func formatCodeBlock(text string) string {
	const width = 100
	var block strings.Builder
	for line := range strings.Lines(text) {
		column := 0
		for _, word := range strings.SplitAfter(strings.TrimRight(sanitizeLine(line), " "), " ") {
			if column += len(word); column > width && column > len(word) {
				block.WriteString("\n")
				column = len(word)
			}
			block.WriteString(word)
		}
		block.WriteString("\n")
	}
	fence := buildFence(text, "```")
	return fence + "text\n" + block.String() + fence + "\n"
}

// buildFence returns a run of backticks that text cannot close.
func buildFence(text, shortest string) string {
	for strings.Contains(text, shortest) {
		shortest += "`"
	}
	return shortest
}
