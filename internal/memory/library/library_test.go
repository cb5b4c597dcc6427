package library

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/client/fake"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/test/enginetest"
)

func newTestLibrary(objects ...client.Object) *Library {
	api := fake.NewClientBuilder().WithScheme(manifest.Scheme).WithObjects(objects...).Build()
	return New(api, api, model.Keys{})
}

func TestProposeLimitsStoredLessons(t *testing.T) {
	spec := v1alpha1.LessonSpec{Text: "Staging has no queue.", Scope: v1alpha1.LessonScope{Workspace: "shop"}}
	var stored []client.Object
	for i := range maxPerWorkspace {
		lesson := &v1alpha1.Lesson{ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprint("old-", i)}, Spec: v1alpha1.LessonSpec{Text: "Pin it.", Scope: spec.Scope}}
		lesson.Status.Conditions = []metav1.Condition{{Type: v1alpha1.ConditionReady, Status: metav1.ConditionTrue}}
		stored = append(stored, lesson)
	}
	library := newTestLibrary(stored...)
	for workspace, expected := range map[string]string{"shop": "1000 of them in this workspace", "blog": "proposed lesson-"} {
		spec.Scope.Workspace = workspace
		outcome, err := library.Propose(t.Context(), "", spec, 100)
		require.NoError(t, err)
		assert.Contains(t, outcome.String(), expected)
	}
}

func TestEmbedderUsesNamedModelAndOnlyItsKey(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "another"+"-key")
	t.Setenv("EMBED_KEY", "its"+"-own-key")
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		assert.JSONEq(t, `{"model": "small", "input": "billing"}`, string(body))
		w.Header().Set("Content-Type", "application/json")
		switch r.URL.Path + " " + r.Header.Get("Authorization") {
		case "/keyed/embeddings Bearer its-own-key", "/open/embeddings ":
			_, _ = io.WriteString(w, `{"data": [{"embedding": [0.5, -1]}]}`)
		case "/empty/embeddings ":
			_, _ = io.WriteString(w, `{"data": []}`)
		case "/moved/embeddings ":
			http.Redirect(w, r, "/open/embeddings", http.StatusTemporaryRedirect)
		default:
			w.WriteHeader(http.StatusUnauthorized)
		}
	}))
	defer server.Close()
	for name, expectedError := range map[string]string{"keyed": "", "open": "", "empty": "no vector", "moved": "embedding", "refused": "401"} {
		obj := &v1alpha1.Model{ObjectMeta: metav1.ObjectMeta{Name: name}, Spec: v1alpha1.ModelSpec{Provider: v1alpha1.ProviderOpenAI, BaseURL: server.URL + "/" + name, Model: "small"}}
		if name == "keyed" {
			obj.Spec.APIKey = &v1alpha1.KeySource{Env: "EMBED_KEY"}
		}
		embed, err := newTestLibrary(obj).newEmbedder(t.Context(), client.ObjectKeyFromObject(obj))
		require.NoError(t, err)
		vector, err := embed(t.Context(), "billing")
		if expectedError != "" {
			require.ErrorContains(t, err, expectedError, name)
			continue
		}
		require.NoError(t, err, name)
		assert.Equal(t, []float32{0.5, -1}, vector)
	}
	_, err := newTestLibrary().newEmbedder(t.Context(), client.ObjectKey{Name: "gone"})
	require.ErrorContains(t, err, "embeddingModel")
}

func TestLibraryReopensEngineWhenKeyChanges(t *testing.T) {
	var authorization atomic.Value
	notes := enginetest.NewNotes("Round last.").Handler()
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			authorization.Store(r.Header.Get("Authorization"))
		}
		notes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	engine := &v1alpha1.MemoryEngine{Spec: v1alpha1.MemoryEngineSpec{MCP: &v1alpha1.MCPEngine{
		URL: server.URL, APIKey: &v1alpha1.KeySource{Env: "WIKI_KEY"}, Recall: &v1alpha1.ToolCall{Tool: "search"},
	}}}
	engines := &newTestLibrary().Engines
	defer engines.Close()
	search := func(key string) error {
		t.Setenv("WIKI_KEY", key)
		_, err := engines.Search(t.Context(), engine, memory.Scope{Workspace: "shop"}, "rounding", 5)
		return err
	}
	for _, key := range []string{"the-old-one", "the-new-one"} {
		require.NoError(t, search(key))
		assert.Equal(t, "Bearer "+key, authorization.Load())
	}
	require.ErrorContains(t, search(""), "WIKI_KEY")
}
