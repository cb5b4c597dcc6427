package adapter

import (
	"testing"

	"github.com/stretchr/testify/assert"

	hookclient "wardcouncil.io/ward/internal/hook/client"
)

func TestEveryAdapterHasAFormatAndIsKnownToTheHookClient(t *testing.T) {
	for _, a := range All {
		assert.NotNil(t, a.GetFormat(), a.Name)
		assert.Equal(t, a.Hooks != nil, hookclient.IsAgentSupported(a.Name), a.Name)
	}
}
