// Package enginetest has the conformance tests for memory engines.
package enginetest

import (
	"crypto/rand"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/memory"
)

// NewLesson returns a lesson as the pool passes it to an engine.
func NewLesson(text string) memory.Lesson {
	return memory.Lesson{ID: memory.ComputeID(text), Text: text, Tags: []string{"notes"}, Advisor: "security", Time: time.Unix(1_700_000_000, 0)}
}

// NewScope returns a unique scope, so that tests can share a persistent server.
func NewScope(t *testing.T) memory.Scope {
	return memory.Scope{Dir: t.TempDir(), Workspace: rand.Text(), Remote: "example.com/" + rand.Text()}
}

// RecallTexts recalls the texts that match a query.
func RecallTexts(t *testing.T, engine memory.Engine, scope memory.Scope, query string) (texts []string) {
	t.Helper()
	lessons, err := engine.Recall(t.Context(), scope, query, 10)
	require.NoError(t, err)
	for _, lesson := range lessons {
		texts = append(texts, lesson.Text)
	}
	return texts
}

// Run checks an engine that can store and forget.
func Run(t *testing.T, engine memory.Engine) {
	ctx, shop, blog := t.Context(), NewScope(t), NewScope(t)
	cents, rollback := NewLesson("Billing amounts are integer \"cents\" {id}.\nNever use floats."), NewLesson("数据库迁移 needs a rollback script.")
	require.NoError(t, engine.Probe(ctx, shop))
	require.NoError(t, engine.Forget(ctx, shop, cents))
	assert.Empty(t, RecallTexts(t, engine, shop, "billing"))
	isPresent := func(scope memory.Scope) bool {
		presence, err := engine.FindCopy(ctx, scope, cents)
		require.NoError(t, err)
		return presence == memory.Present
	}
	assert.False(t, isPresent(shop))

	for _, lesson := range []memory.Lesson{cents, rollback, cents} {
		require.NoError(t, engine.Store(ctx, shop, lesson))
	}
	require.NoError(t, engine.Probe(ctx, shop))
	found := RecallTexts(t, engine, shop, "floats in the billing code")
	require.NotEmpty(t, found)
	assert.Equal(t, cents.Text, found[0])
	assert.NotContains(t, found[1:], cents.Text, "the lesson was stored twice")
	assert.Empty(t, RecallTexts(t, engine, blog, "floats in the billing code"), "a lesson was recalled in another scope")

	require.NoError(t, engine.Store(ctx, blog, cents))
	require.NoError(t, engine.Forget(ctx, shop, cents))
	assert.NotContains(t, RecallTexts(t, engine, shop, "billing"), cents.Text)
	assert.Contains(t, RecallTexts(t, engine, shop, "rollback"), rollback.Text)
	assert.Contains(t, RecallTexts(t, engine, blog, "billing"), cents.Text)
	assert.Equal(t, []bool{false, true}, []bool{isPresent(shop), isPresent(blog)})
}
