package daemon

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"sync"

	"github.com/go-logr/logr"
	"github.com/google/renameio/v2"

	"wardcouncil.io/ward/internal/daemon/cluster"
	"wardcouncil.io/ward/internal/home"
	"wardcouncil.io/ward/internal/home/consent"
	"wardcouncil.io/ward/internal/host"
	"wardcouncil.io/ward/internal/manifest"
)

// cachedClusterState is the state last read from the cluster that ClusterKey identifies. Its JSON is a stored format.
type cachedClusterState struct {
	// ClusterKey is the API server, the team's namespace and the manager's.
	ClusterKey [3]string          `json:"of"`
	Config     *host.Config       `json:"config,omitempty"`
	Directory  *cluster.Directory `json:"directory,omitempty"`
}

// clusterCache saves a cachedClusterState on disk, so that the host can start while the API is unreachable.
type clusterCache struct {
	path string
	log  logr.Logger

	mu      sync.Mutex
	state   cachedClusterState
	written []byte
}

// loadClusterCache returns an empty cache if the file is missing, invalid or has another ClusterKey. In the last case it
// fails if any grants exist, so that a change of kubeconfig context cannot share workspaces with another cluster.
func loadClusterCache(dir home.Dir, server string, membership Membership, log logr.Logger) (*clusterCache, error) {
	cache := &clusterCache{path: dir.Path("cluster.json"), log: log}
	clusterKey := [3]string{server, membership.Namespace, membership.ManagerNamespace}
	cache.written, _ = os.ReadFile(cache.path)
	if json.Unmarshal(cache.written, &cache.state) == nil && cache.state.ClusterKey == clusterKey {
		return cache, nil
	}
	grants, err := consent.Read(dir)
	if hasGrants := err != nil || len(grants.Directories)+len(grants.Remotes) > 0; hasGrants && cache.state.Config != nil {
		return nil, fmt.Errorf("what `ward allow` lists is shared with %s, and this is %s.\n"+
			"Name the first with --context and -n, or use another WARD_HOME. To share it all with the second, remove %s",
			formatClusterKey(cache.state.ClusterKey), formatClusterKey(clusterKey), cache.path)
	}
	cache.state = cachedClusterState{ClusterKey: clusterKey}
	return cache, nil
}

func formatClusterKey(clusterKey [3]string) string {
	return fmt.Sprintf("namespace %s at %s (managed from %s)", clusterKey[1], clusterKey[0], clusterKey[2])
}

func (c *clusterCache) getState() cachedClusterState {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.state
}

// getConfig merges the cached Config over the defaults, so that a setting newer than the file has its default value.
func (c *clusterCache) getConfig() host.Config {
	config := host.Config{Council: manifest.GetDefaultCouncil()}
	if text, err := json.Marshal(c.getState().Config); err == nil {
		_ = json.Unmarshal(text, &config) // text was marshalled from the same type
	}
	return config
}

func (c *clusterCache) saveConfig(config host.Config) {
	c.updateState(func(s *cachedClusterState) { s.Config = &config })
}

func (c *clusterCache) updateState(change func(*cachedClusterState)) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change(&c.state)
	text, err := json.Marshal(c.state)
	if err == nil && !bytes.Equal(text, c.written) {
		err = renameio.WriteFile(c.path, text, 0o600)
	}
	if c.written = text; err != nil {
		c.written = nil
		c.log.Error(err, "Cannot save the cluster's configuration for the next start")
	}
}
