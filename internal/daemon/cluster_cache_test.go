package daemon

import (
	"os"
	"testing"

	"github.com/go-logr/logr"
	"github.com/stretchr/testify/require"

	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host"
)

func TestClusterCacheRejectsAnotherClusterWhileGrantsExist(t *testing.T) {
	dir := home.Dir(t.TempDir())
	joinCluster := func(server, namespace string) error {
		cache, err := loadClusterCache(dir, server, Membership{Namespace: namespace, ManagerNamespace: "ward-system"}, logr.Discard())
		if err == nil {
			cache.saveConfig(host.Config{})
		}
		return err
	}
	require.NoError(t, joinCluster("https://staging.example.com", "payments"))
	require.NoError(t, joinCluster("https://work.example.com", "payments"), "nothing is shared yet")

	require.NoError(t, consent.Update(dir, func(grants *consent.Grants) error { grants.Directories = []string{"/src/shop"}; return nil }))
	require.ErrorContains(t, joinCluster("https://customer.example.com", "payments"), "shared with namespace payments at https://work.example.com")
	require.ErrorContains(t, joinCluster("https://work.example.com", "search"), "this is namespace search")
	require.NoError(t, joinCluster("https://work.example.com", "payments"))

	require.NoError(t, os.Remove(dir.Path("cluster.json")))
	require.NoError(t, joinCluster("https://customer.example.com", "payments"))
}
