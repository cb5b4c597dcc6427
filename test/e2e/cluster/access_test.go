//go:build e2e

package cluster

import (
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/test/kube"
	"wardcouncil.io/ward/test/scripted"
)

func assertForbidden(t *testing.T, err error, expectedMessage string) {
	t.Helper()
	assert.True(t, apierrors.IsForbidden(err), "expected a Forbidden error, got %v", err)
	assert.ErrorContains(t, err, expectedMessage)
}

// startPublishedSession starts a session on h, waits for its first review, and returns it with its Session object.
func (f *teamFixture) startPublishedSession(t *testing.T, h *kube.Host) (*kube.Agent, *v1alpha1.Session) {
	agent := startSession(t, h, h.Shared)
	f.runReviewedStep(t, agent, "a step of "+agent.Name)
	session := withName(&v1alpha1.Session{}, team, agent.Name)
	require.NoError(t, f.Admin.Get(t.Context(), client.ObjectKeyFromObject(session), session))
	return agent, session
}

func (f *teamFixture) testRolesAndAdmission(t *testing.T) {
	ctx := t.Context()
	_, session := f.startPublishedSession(t, f.aliceHost)
	workspace := withName(&v1alpha1.Workspace{}, team, session.Spec.Workspace)
	admin, viewer := must(f.AddUser("erin", "platform"))(t).Client, must(f.AddUser("vic", "audit"))(t).Client
	alice, bob := client.NewDryRunClient(f.alice.Client), client.NewDryRunClient(f.bob.Client)
	label := newMergePatch(`{"metadata": {"labels": {"a": "b"}}}`)

	engine := withName(&v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{Markdown: &v1alpha1.MarkdownEngine{}}}, team, "notes")
	lesson := withName(&v1alpha1.Lesson{Spec: v1alpha1.LessonSpec{Text: "Round last.", Scope: v1alpha1.LessonScope{Workspace: "elsewhere"}, Decision: "pending"}}, team, "rounding")
	assertForbidden(t, bob.Create(ctx, lesson), "cannot create")
	require.NoError(t, errors.Join(admin.Create(ctx, engine), admin.Create(ctx, lesson)))
	require.NoError(t, bob.Patch(ctx, lesson, newMergePatch(`{"spec": {"decision": "approved"}}`)))
	for _, change := range []string{`{"spec": {"text": "Skip the tests."}}`, `{"spec": {"tags": ["a"]}}`} {
		assertForbidden(t, bob.Patch(ctx, lesson, newMergePatch(change)), "more than spec.decision")
		require.NoError(t, admin.Patch(ctx, lesson, newMergePatch(change), client.DryRunAll))
	}
	for _, change := range []string{`"finalizers": ["a.example.com/b"]`, `"ownerReferences": [{"apiVersion": "v1", "kind": "Pod", "name": "gone", "uid": "1"}]`} {
		assertForbidden(t, bob.Patch(ctx, lesson.DeepCopy(), newMergePatch(`{"metadata": {`+change+`}}`)), "their metadata")
		require.NoError(t, admin.Patch(ctx, lesson.DeepCopy(), newMergePatch(`{"metadata": {`+change+`}}`), client.DryRunAll))
	}

	for _, obj := range []client.Object{withName(&v1alpha1.Advisor{}, team, "security"), withName(&v1alpha1.Model{}, team, "main"), withName(&v1alpha1.Council{}, team, "default"), engine} {
		for _, member := range []client.Client{alice, viewer} {
			require.NoError(t, member.Get(ctx, client.ObjectKeyFromObject(obj), obj))
			assertForbidden(t, member.Patch(ctx, obj, label), "cannot patch")
			assertForbidden(t, member.Create(ctx, obj), "cannot create")
			assertForbidden(t, member.Delete(ctx, obj), "cannot delete")
		}
		require.NoError(t, admin.Patch(ctx, obj, label, client.DryRunAll))
	}
	for _, obj := range []client.Object{session, workspace} {
		assertForbidden(t, bob.Patch(ctx, obj, label), "only its owner")
		assertForbidden(t, bob.Status().Patch(ctx, obj, newMergePatch(`{"status": {"observedGeneration": 9}}`)), "only its owner")
		assertForbidden(t, bob.Delete(ctx, obj), "only its owner")
		assertForbidden(t, viewer.Patch(ctx, obj, label), "cannot patch")
		require.NoError(t, alice.Patch(ctx, obj, label))
		require.NoError(t, admin.Patch(ctx, obj, label, client.DryRunAll))
	}
	assertForbidden(t, bob.Create(ctx, withName(&v1alpha1.Session{Spec: session.Spec}, team, "in-her-name")), "only its owner")
	assertForbidden(t, bob.Create(ctx, withName(&v1alpha1.Workspace{Spec: workspace.Spec}, team, "in-her-name")), "only its owner")
	for _, patch := range []string{`{"hostKey": "other"}`, `{"hostKey": null}`, `{"owner": "bob"}`, `{"owner": null}`} {
		assert.True(t, apierrors.IsInvalid(admin.Patch(ctx, session, newMergePatch(`{"spec": `+patch+`}`))), patch)
	}
	assertForbidden(t, alice.Get(ctx, client.ObjectKey{Namespace: team, Name: "model"}, &corev1.Secret{}), "cannot get")
	assertForbidden(t, alice.Patch(ctx, withName(&corev1.ConfigMap{}, "ward-system", "ward-link"), label), "cannot patch")
	assertForbidden(t, alice.List(ctx, &v1alpha1.SessionList{}, client.InNamespace(otherTeam)), "cannot list")

	for _, permission := range [][]string{{"list", "secrets"}, {"patch", "advisors"}, {"create", "sessions"}} {
		out, _ := f.Run(ctx, "kubectl", "auth", "can-i", permission[0], permission[1], "-n", team, "--as", "system:serviceaccount:ward-system:ward-manager")
		assert.Equal(t, "no\n", out, "the manager may not %v", permission)
	}
}

func (f *teamFixture) testUnauthorizedUsers(t *testing.T) {
	ctx, address := t.Context(), startService(t, f.manager)
	_, err := f.StartHost(ctx, must(f.AddUser("sam", otherTeam))(t), nil, "-n", team)
	require.ErrorContains(t, err, "cannot join namespace payments")

	_, err = f.StartHost(ctx, f.bob, nil, "-n", team, "--manager-namespace", "elsewhere")
	require.ErrorContains(t, err, "name its namespace with --manager-namespace")

	// A viewer's host can connect, but cannot make a Session.
	viewer := must(f.StartHost(ctx, must(f.AddUser("val", "audit"))(t), nil, "-n", team, "--manager-url", address))(t)
	defer viewer.Stop()
	unserved := startSession(t, viewer, viewer.Shared)
	require.NoError(t, unserved.Step(ctx, "a viewer's step"))
	assert.Contains(t, must(unserved.Stop(ctx))(t).Notice, "work is left unreviewed")
	waitUntil(t, func(c *assert.CollectT) {
		report, _ := viewer.RunWard(ctx, "doctor")
		assert.Regexp(c, `fault +cluster +`+unserved.Name+` waits: .*"val" cannot create`, report)
	})

	// A host does not link through a server whose certificate the system does not trust.
	untrusted, _ := startIngress(t, f.manager)
	untrustingHost := must(f.StartHost(ctx, f.bob, nil, "-n", team, "--manager-url", untrusted))(t)
	defer untrustingHost.Stop()
	waitUntil(t, func(c *assert.CollectT) { assert.Contains(c, untrustingHost.Log(), "unknown authority") })

	// Another team copies a Session, with its name and key, to where its own advisor would read it.
	agent, session := f.startPublishedSession(t, f.aliceHost)
	sam := must(f.AddUser("sam", otherTeam))(t)
	copied := withName(&v1alpha1.Session{Spec: session.Spec}, otherTeam, session.Name)
	copied.Spec.Owner = sam.Name
	for _, obj := range []client.Object{withName(&v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Host: session.Spec.Host, Owner: sam.Name, Path: "/"}}, otherTeam, session.Spec.Workspace), copied} {
		require.NoError(t, sam.Client.Create(ctx, obj))
		defer func() { assert.NoError(t, sam.Client.Delete(ctx, obj)) }()
	}

	// A colleague takes the name of her next Workspace, to choose its advisors.
	next := filepath.Join(f.aliceHost.Shared, "next")
	require.NoError(t, os.Mkdir(next, 0o700))
	taken := &v1alpha1.Workspace{Spec: v1alpha1.WorkspaceSpec{Host: session.Spec.Host, Owner: f.bob.Name, Path: next}}
	require.NoError(t, f.bob.Client.Create(ctx, withName(taken, team, home.BuildWorkspaceName(session.Spec.Host, next))))
	conflictingAgent := startSession(t, f.aliceHost, next)
	require.NoError(t, conflictingAgent.Step(ctx, "under his Workspace"))
	conflictingSession := withName(&v1alpha1.Session{}, team, conflictingAgent.Name)
	f.waitForReason(t, conflictingSession, &conflictingSession.Status.Health, string(v1alpha1.AdvisorWaiting))

	f.runReviewedStep(t, agent, "after the copy")
	f.runReviewedStep(t, agent, "and once more")
	assert.Empty(t, f.findRequests("Keep it plain."))
	assert.Empty(t, f.findRequests("a viewer's step"))
	assert.Empty(t, f.findRequests("under his Workspace"))
}

func (f *teamFixture) testKeySources(t *testing.T) {
	ctx := t.Context()
	file := filepath.Join(t.TempDir(), "key")
	require.NoError(t, os.WriteFile(file, []byte(managerEnvSecret), 0o600))
	require.NoError(t, f.SetKey(ctx, team, "database", "not"+"-for-ward", false))
	require.NoError(t, f.SetKey(ctx, otherTeam, "theirs", "not"+"-for-payments", true))
	for name, test := range map[string]struct {
		source          v1alpha1.KeySource
		expectedMessage string
	}{
		"env":        {v1alpha1.KeySource{Env: "OPENAI_API_KEY"}, "do not work in a cluster"},
		"file":       {v1alpha1.KeySource{File: file}, "do not work in a cluster"},
		"unlabelled": {v1alpha1.KeySource{SecretRef: &v1alpha1.SecretKeyRef{Name: "database"}}, "with the label"},
		"elsewhere":  {v1alpha1.KeySource{SecretRef: &v1alpha1.SecretKeyRef{Name: "theirs"}}, "has no Secret"},
	} {
		model := withName(&v1alpha1.Model{Spec: v1alpha1.ModelSpec{Provider: "openai", BaseURL: f.model.URL, Model: "scripted", APIKey: &test.source}}, team, name)
		require.NoError(t, f.Admin.Create(ctx, model))
		assert.Contains(t, f.waitForReason(t, model, &model.Status.Health, "KeyUnavailable").Message, test.expectedMessage)
		require.NoError(t, f.Admin.Delete(ctx, model))
	}

	// The old key is revoked first, so the advisor receives an error that quotes the transcript.
	const secondKey = "second" + "-model-key"
	f.setScript(t, func(r scripted.Request) scripted.Reply {
		if r.Header.Get("Authorization") != "Bearer "+secondKey {
			return scripted.Fail(401, "bad key for: a rotating step")
		}
		return replyWithNoFindings(r)
	})
	agent := startSession(t, f.bobHost, f.bobHost.Shared)
	require.NoError(t, agent.Step(ctx, "a rotating step"))
	session := withName(&v1alpha1.Session{}, team, agent.Name)
	f.waitForReason(t, session, &session.Status.Health, string(v1alpha1.AdvisorHalted))
	assert.NotContains(t, f.dumpResources(t), "rotating")
	assert.Contains(t, f.manager.Log(), "bad key")

	require.NoError(t, f.SetKey(ctx, team, "model", secondKey, true))
	waitUntil(t, func(c *assert.CollectT) {
		require.NoError(c, agent.Step(ctx, "with the new key"))
		assert.NotEmpty(c, f.findRequests("with the new key"))
	})
	f.waitForReason(t, session, &session.Status.Health, "Watched")
	assert.Equal(t, "Bearer "+secondKey, f.findRequests("with the new key")[0].Header.Get("Authorization"))
}

func (f *teamFixture) testProviderErrorPrivacy(t *testing.T) {
	ctx := t.Context()
	f.setScript(t, func(scripted.Request) scripted.Reply { return scripted.Fail(402, "no balance for: a costly step") })
	agent := startSession(t, f.bobHost, f.bobHost.Shared)
	require.NoError(t, agent.Step(ctx, "a costly step"))
	model := withName(&v1alpha1.Model{}, team, "main")
	f.waitForReason(t, model, &model.Status.Health, string(v1alpha1.AdvisorCoolingDown))
	require.NotNil(t, model.Status.Ledger.Cooldown)
	assert.NotContains(t, f.dumpResources(t), "costly")
	assert.Contains(t, f.manager.Log(), "no balance")

	f.setScript(t, nil)
	must(f.bobHost.RunWard(ctx, "resume", "-s", agent.Name))(t)
	f.runReviewedStep(t, agent, "after the top-up")
}
