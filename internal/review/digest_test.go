package review

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/advice"
	"wardcouncil.io/ward/internal/model/chat"
	"wardcouncil.io/ward/internal/transcript"
)

func renderDigest(contextTokens int, requests ...string) (text string, size int) {
	d := digest{maxSize: computeSectionBudgets(tokenLimits{context: contextTokens, maxOutput: 4096}.getMaxInputSize()).digest}
	for _, request := range requests {
		d.addEvent(newUserEvent(request), classifiedCall{})
	}
	return d.render(), d.maxSize
}

func TestDigestKeepsCompleteRequests(t *testing.T) {
	requests := []string{generateText(6000) + "Keep the old API." + generateText(6000)}
	for n := range 80 {
		requests = append(requests, formatNumber("第 %d 条：不要修改数据库结构，也不要删除任何现有的测试。", n))
	}
	text, _ := renderDigest(128_000, requests...)
	for _, request := range requests {
		require.Contains(t, text, request)
	}
}

func TestDigestTruncatesLongestRequestsFirst(t *testing.T) {
	rule := "Before you go on: " + strings.Repeat("never touch the billing tables, ", 8) + "and ask me first."
	for _, contextTokens := range []int{32_000, 128_000} {
		text, size := renderDigest(contextTokens, generateText(40_000), rule, generateText(40_000), "go on", generateText(40_000), generateText(40_000))
		assert.Contains(t, text, rule)
		assert.Contains(t, text, "go on")
		assert.LessOrEqual(t, estimateSize(text), size)
	}
}

func TestDigestSizeIsBounded(t *testing.T) {
	requests := []string{"the task"}
	for n := range 500 {
		requests = append(requests, formatNumber("request %d ", n)+generateText(300))
	}
	text, size := renderDigest(8000, requests...)
	assert.LessOrEqual(t, estimateSize(text), size)
	for _, kept := range []string{"the task", "request 499 ", "older requests after the first are left out"} {
		assert.Contains(t, text, kept)
	}
}

func TestDigestIncludesUserAnswers(t *testing.T) {
	answer := generateText(1000) + "Leave out the export." + generateText(1000)
	f := newFixture(t, replyAlways(noFindingsReply), "a").start()
	f.ingestAndWait(buildTurn("go", buildToolStep("ask_user_question", map[string]string{"question": "All of it?"}, answer, 0)...)...)
	assert.True(t, f.getLastRequest().Contains(answer))
	f.ingestAndWait(buildTurn("go on", slices.Repeat(buildWriteStep("a.go", 2500), 12)...)...)
	f.ingestAndWait(buildTurn("finish")...)
	digest, _, reset := strings.Cut(f.getLastRequest().Last().Text(), "</ward:digest>")
	require.True(t, reset)
	assert.Contains(t, digest, answer)
}

func TestRenderCallKeepsPathsAndCommand(t *testing.T) {
	added := strings.Repeat("+some text\n", 400)
	patch := "*** Begin Patch\n*** Add File: a.go\n" + added + "*** Delete File: audit.go\n*** Add File: z.go\n" + added + "*** End Patch"
	command := strings.Repeat("echo one\n", 400) + "git push\n" + strings.Repeat("echo two\n", 400)
	for actionText, step := range map[string][]transcript.Event{
		"audit.go": buildToolStep("apply_patch", map[string]string{"input": patch}, "", 0),
		"git push": buildShellStep(command, "", 0),
	} {
		f := newFixture(t, replyAlways(noFindingsReply), "a")
		f.start().ingestAndWait(buildTurn("go", step...)...)
		assert.True(t, f.getLastRequest().Contains(actionText), actionText)
	}
}

func TestRenderFindingsOmitsOldestAndReportsThem(t *testing.T) {
	var newestFirst []advice.Finding
	for n := 20; n > 0; n-- {
		newestFirst = append(newestFirst, advice.Finding{ID: formatNumber("f%d", n), Note: generateText(300), Recheck: true})
	}
	prompt := chat.Request{Messages: []chat.Message{{Parts: []chat.Part{{Text: renderFindings(newestFirst, 3000)}}}}}
	omitted := listOmittedRechecks(newestFirst, prompt)
	assert.NotContains(t, omitted, "f20")
	assert.Contains(t, omitted, "f1")
}
