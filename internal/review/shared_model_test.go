package review

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"k8s.io/apimachinery/pkg/types"

	"wardcouncil.io/ward/internal/model"
	"wardcouncil.io/ward/internal/review/budget"
)

func TestSharedModelHasDailyBudgetPerTeamAcrossReplicas(t *testing.T) {
	first, second := NewPool(model.Keys{}), NewPool(model.Keys{})
	second.StateStore = first.StateStore
	spendTokens := func(pool *Pool, team string) error {
		endpoint := Endpoint{Object: types.NamespacedName{Namespace: "org", Name: "main"}, Team: team}
		commit, err := pool.getDailyBudget(endpoint, false).Reserve(t.Context(), budget.Amount{Tokens: 600}, budget.Amount{Tokens: 1000})
		if err == nil {
			commit(budget.Amount{Tokens: 600})
		}
		return err
	}
	require.NoError(t, spendTokens(first, "payments"))
	require.ErrorIs(t, spendTokens(second, "payments"), budget.ErrExceeded)
	assert.NoError(t, spendTokens(second, "search"))
	assert.NoError(t, spendTokens(second, ""))
}
