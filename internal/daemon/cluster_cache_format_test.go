package daemon

import (
	"os"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/test/formats"
)

const sampleDirectory = "../../test/formats/testdata/"

func TestClusterCacheReadsStoredFormat(t *testing.T) {
	formats.AssertFields(t, sampleDirectory+"cluster.fields", cachedClusterState{})
	sample, err := os.ReadFile(sampleDirectory + "cluster.json")
	require.NoError(t, err)
	formats.DecodeStrict(t, sample, new(cachedClusterState))

	cache, err := loadClusterCache(sampleDirectory, "https://cluster.example.com", Membership{Namespace: "default", ManagerNamespace: "ward-system"}, logr.Discard())
	require.NoError(t, err)
	config := cache.getConfig()
	assert.Equal(t, "auto", config.Council.Memory.WriteGate)
	require.Len(t, config.Advisors, 1)
	assert.Equal(t, "main", config.Advisors[0].Spec.Model)
	assert.Equal(t, 8443, cache.getState().Directory.Replicas["ward-0"].Port)
}
