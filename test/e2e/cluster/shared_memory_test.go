//go:build e2e

package cluster

import (
	"context"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/enginetest"
	"wardcouncil.io/ward/test/scripted"
)

// testSharedEngine has three clones of one repository: Alice's, Bob's, and one that Alice does not share.
func (f *teamFixture) testSharedEngine(t *testing.T) {
	const text, private = "Refunds go through the outbox, never straight to the bank.", "Refunds of my own are in a spreadsheet."
	ctx, notes := t.Context(), enginetest.NewNotes()
	server := httptest.NewServer(notes.Handler())
	t.Cleanup(server.Close)
	engine := withName(&v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{MCP: &v1alpha1.MCPEngine{
		URL: server.URL, Recall: &v1alpha1.ToolCall{Tool: "search"}, Store: &v1alpha1.ToolCall{Tool: "add"},
	}}}, team, "wiki")
	advisor := withName(&v1alpha1.Advisor{Spec: v1alpha1.AdvisorSpec{Instructions: "You keep notes.", MemoryEngines: []string{"markdown", "wiki"}}}, team, "keeper")
	require.NoError(t, f.Admin.Create(ctx, engine))
	require.NoError(t, f.Admin.Create(ctx, advisor))
	t.Cleanup(func() {
		assert.NoError(t, f.Admin.Delete(context.WithoutCancel(ctx), advisor))
		assert.NoError(t, f.Admin.Delete(context.WithoutCancel(ctx), engine))
	})
	f.waitForReason(t, engine, &engine.Status.Health, string(v1alpha1.EngineAvailable))
	clone := func(parent, name string) string {
		dir := filepath.Join(parent, name)
		require.NoError(t, exec.Command("git", "init", dir).Run())
		require.NoError(t, exec.Command("git", "-C", dir, "remote", "add", "origin", "https://example.com/acme/refunds.git").Run())
		return dir
	}
	aliceClone, bobClone, unshared := clone(f.aliceHost.Shared, "refunds"), clone(f.bobHost.Shared, "refunds"), clone(filepath.Dir(f.aliceHost.Shared), "sandbox")
	own := "## 2026-01-02 [me]\n" + private + "\n"
	require.NoError(t, os.Mkdir(filepath.Join(unshared, ".ward"), 0o700))
	require.NoError(t, os.WriteFile(filepath.Join(unshared, ".ward", "lessons.md"), []byte(own), 0o600))
	require.NoError(t, startSession(t, f.aliceHost, unshared).Step(ctx, "refund from the spreadsheet"))

	f.setScript(t, func(r scripted.Request) scripted.Reply {
		if r.Contains("You keep notes.") && r.Contains("bank.Refund()") {
			return scripted.Use("advise", map[string]string{"note": "", "lesson": text})
		}
		return replyWithNoFindings(r)
	})
	waitForKeeperPrompt := func(step string) (prompt string) {
		waitUntil(t, func(c *assert.CollectT) {
			for _, request := range f.findRequests(step) {
				if request.Contains("You keep notes.") {
					prompt = request.Text()
				}
			}
			assert.NotEmpty(c, prompt)
		})
		return prompt
	}
	f.runReviewedStep(t, startSession(t, f.aliceHost, aliceClone), "bank.Refund()")
	proposed := f.approveLesson(t, text)
	f.waitForReason(t, proposed, &proposed.Status.Health, "Synced")
	assert.Contains(t, string(must(os.ReadFile(filepath.Join(aliceClone, ".ward", "lessons.md")))(t)), text)
	assert.Len(t, notes.ListNotes(), 1)

	f.runReviewedStep(t, startSession(t, f.bobHost, bobClone), "a refund in another clone")
	assert.Contains(t, waitForKeeperPrompt("a refund in another clone"), "- [wiki] "+text)
	f.runReviewedStep(t, startSession(t, f.bobHost, f.bobHost.Shared), "a refund in another project")
	assert.NotContains(t, waitForKeeperPrompt("a refund in another project"), text)
	assert.Regexp(t, `(?s)Only the cluster reaches wiki.*wiki +\w+ +`+text, must(f.bobHost.RunWard(ctx, "lessons", "search", "-C", bobClone, "refund"))(t))
	assert.NotContains(t, must(f.bobHost.RunWard(ctx, "lessons", "search", "-C", f.bobHost.Shared, "refund"))(t), text)

	forAll := withName(&v1alpha1.Lesson{Spec: v1alpha1.LessonSpec{Text: "Pin the linter.", Scope: v1alpha1.LessonScope{Remote: "example.com/acme/refunds"}}}, team, "linter")
	require.NoError(t, f.Admin.Create(ctx, forAll))
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, f.Admin.Get(ctx, client.ObjectKeyFromObject(forAll), forAll))
		assert.Len(c, forAll.Status.Engines, 2)
	})
	assert.Equal(t, own, string(must(os.ReadFile(filepath.Join(unshared, ".ward", "lessons.md")))(t)))
	assert.NotRegexp(t, "spreadsheet|sandbox-", f.dumpResources(t)+strings.Join(notes.ListQueries(), " "))
	assert.Empty(t, f.findRequests("spreadsheet"))
}
