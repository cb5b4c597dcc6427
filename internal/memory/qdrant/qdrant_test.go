package qdrant

import (
	"context"
	"crypto/rand"
	"errors"
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/memory"
	"wardcouncil.io/ward/test/enginetest"
)

// newTestCollection returns a new collection in the server at QDRANT_ADDR, or else in the fake server.
func newTestCollection(t *testing.T) (spec v1alpha1.QdrantEngine, key string) {
	address, key := os.Getenv("QDRANT_ADDR"), os.Getenv("QDRANT_API_KEY")
	if address == "" {
		return startFakeServer(t, "right"), "right"
	}
	spec = v1alpha1.QdrantEngine{Address: address, TLS: new(os.Getenv("QDRANT_TLS") != ""), Collection: "ward-test-" + rand.Text()}
	cleaner := openEngine(t, spec, key, nil)
	t.Cleanup(func() { _ = cleaner.client.DeleteCollection(context.Background(), spec.Collection) })
	return spec, key
}

func openEngine(t *testing.T, spec v1alpha1.QdrantEngine, key string, embed Embed) *Engine {
	engine, err := New(spec, key, embed)
	require.NoError(t, err)
	t.Cleanup(engine.Close)
	return engine
}

// embedByTopic returns one vector for texts about money or billing, and an orthogonal one for all others.
func embedByTopic(_ context.Context, text string) ([]float32, error) {
	if text = strings.ToLower(text); strings.Contains(text, "money") || strings.Contains(text, "billing") {
		return []float32{1, 0}, nil
	}
	return []float32{0, 1}, nil
}

func TestEngineSearchesBySparseVector(t *testing.T) {
	spec, key := newTestCollection(t)
	engine := openEngine(t, spec, key, nil)
	enginetest.Run(t, engine)
	info, err := engine.client.GetCollectionInfo(t.Context(), spec.Collection)
	require.NoError(t, err)
	assert.Contains(t, info.GetPayloadSchema(), "scope")

	clone, lesson := enginetest.NewScope(t), enginetest.NewLesson("Pin the linter.")
	require.NoError(t, engine.Store(t.Context(), clone, lesson))
	assert.Equal(t, []string{lesson.Text}, enginetest.RecallTexts(t, engine, memory.Scope{Workspace: "another", Remote: clone.Remote}, "linter"))
	require.ErrorContains(t, openEngine(t, spec, key, embedByTopic).Probe(t.Context(), clone), "created without an embedding model")
}

func TestEngineHybridSearchFallsBackToTerms(t *testing.T) {
	spec, key := newTestCollection(t)
	engine, scope, lesson := openEngine(t, spec, key, embedByTopic), enginetest.NewScope(t), enginetest.NewLesson("Billing uses cents.")
	enginetest.Run(t, engine)
	require.NoError(t, engine.Store(t.Context(), scope, lesson))
	assert.Equal(t, []string{lesson.Text}, enginetest.RecallTexts(t, engine, scope, "money"))

	attemptCount := 0
	engine.embed = func(ctx context.Context, _ string) ([]float32, error) {
		_, hasDeadline := ctx.Deadline()
		assert.True(t, hasDeadline)
		attemptCount++
		return nil, errors.New("down")
	}
	for range 2 {
		assert.Equal(t, []string{lesson.Text}, enginetest.RecallTexts(t, engine, scope, "cents"))
	}
	assert.Equal(t, 1, attemptCount, "a model that has failed is not waited for again")
}

func TestProbeChecksKeyAndCertificate(t *testing.T) {
	spec := startFakeServer(t, "right")
	require.ErrorContains(t, openEngine(t, spec, "wrong", nil).Probe(t.Context(), memory.Scope{}), "rejected the API key")
	spec.CABundle = ""
	require.ErrorContains(t, openEngine(t, spec, "right", nil).Probe(t.Context(), memory.Scope{}), "certificate")
}
