//go:build e2e

package cluster

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/test/scripted"
)

// approveLesson has Alice approve a lesson, once it is proposed.
func (f *teamFixture) approveLesson(t *testing.T, text string) (lesson *v1alpha1.Lesson) {
	waitUntil(t, func(c *assert.CollectT) {
		var lessons v1alpha1.LessonList
		require.NoError(c, f.alice.Client.List(t.Context(), &lessons, client.InNamespace(team)))
		i := slices.IndexFunc(lessons.Items, func(l v1alpha1.Lesson) bool { return l.Spec.Text == text })
		require.GreaterOrEqual(c, i, 0)
		lesson = &lessons.Items[i]
	})
	must(f.aliceHost.RunWard(t.Context(), "lessons", "approve", lesson.Name))(t)
	return lesson
}

func (f *teamFixture) testLessons(t *testing.T) {
	const text = "Amounts are integer cents here, because floats once broke the ledger."
	ctx, h := t.Context(), f.aliceHost
	f.setScript(t, func(r scripted.Request) scripted.Reply {
		if r.Contains("price := 9.99") {
			return scripted.Use("advise", map[string]string{"note": "", "lesson": text})
		}
		return replyWithNoFindings(r)
	})
	f.runReviewedStep(t, startSession(t, h, h.Shared), "price := 9.99")
	lesson := f.approveLesson(t, text)
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, f.Admin.Get(ctx, client.ObjectKeyFromObject(lesson), lesson))
		require.Len(c, lesson.Status.Engines, 1)
		assert.Equal(c, v1alpha1.CopyStored, lesson.Status.Engines[0].State)
	})
	assert.NoDirExists(t, filepath.Join(f.bobHost.Shared, ".ward"))

	f.runReviewedStep(t, startSession(t, h, h.Shared), "sum the amounts of the ledger")
	assert.True(t, f.findRequests("sum the amounts of the ledger")[0].Contains(text), "the manager has recalled it from the host")
}

func (f *teamFixture) testMemoryEngineRestrictions(t *testing.T) {
	ctx, h := t.Context(), f.aliceHost
	_, session := f.startPublishedSession(t, h)
	markerFile, key := filepath.Join(t.TempDir(), "ran"), filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(key, []byte("hosts"+"-own-secret"), 0o600))
	add := func(name string, spec v1alpha1.MCPEngine) *v1alpha1.MemoryEngine {
		spec.Recall = &v1alpha1.ToolCall{Tool: "search"}
		engine := withName(&v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{MCP: &spec}}, team, name)
		require.NoError(t, f.Admin.Create(ctx, engine))
		t.Cleanup(func() { assert.NoError(t, f.Admin.Delete(context.WithoutCancel(ctx), engine)) })
		return engine
	}
	waitForEngineMessage := func(engine, expectedMessage string) {
		waitUntil(t, func(c *assert.CollectT) {
			workspace := withName(&v1alpha1.Workspace{}, team, session.Spec.Workspace)
			require.NoError(c, f.Admin.Get(ctx, client.ObjectKeyFromObject(workspace), workspace))
			i := slices.IndexFunc(workspace.Status.MemoryEngines, func(e v1alpha1.EngineHealth) bool { return e.Name == engine })
			require.GreaterOrEqual(c, i, 0)
			assert.Contains(c, workspace.Status.MemoryEngines[i].Message, expectedMessage)
		})
	}

	remote := add("remote", v1alpha1.MCPEngine{URL: f.model.URL, APIKey: &v1alpha1.KeySource{Env: "OPENAI_API_KEY"}})
	assert.Contains(t, f.waitForReason(t, remote, &remote.Status.Health, string(v1alpha1.EngineNeedsSetup)).Message, "do not work in a cluster")

	add("local", v1alpha1.MCPEngine{Command: "touch", Args: []string{markerFile}, Env: []v1alpha1.EnvVar{{Name: "KEY", ValueFrom: &v1alpha1.KeySource{File: key}}}})
	waitForEngineMessage("local", "not allowed")
	must(h.RunWard(ctx, "allow", "engine", "local", "--yes"))(t)
	waitForEngineMessage("local", "ward logs")
	assert.Contains(t, h.Log(), "valueFrom does not work in a cluster")
	assert.NoFileExists(t, markerFile)
}
