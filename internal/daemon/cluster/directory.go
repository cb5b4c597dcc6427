// Package cluster holds what Ward needs only on a real Kubernetes API: how hosts find and trust managers,
// keys from Secrets, and metrics.
package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/types"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	// DefaultNamespace is where the manager runs, unless it was installed elsewhere.
	DefaultNamespace = "ward-system"
	// directoryName is the ConfigMap in that namespace. Whoever can write it decides whom hosts trust.
	directoryName = "ward-link"

	urlKey        = "url"
	watchesKey    = "namespace"
	replicaPrefix = "replica."

	renewInterval = 15 * time.Second
	// An entry that was not renewed within replicaTTL belongs to a crashed replica, and another replica removes it.
	replicaTTL = 5 * time.Minute
)

// Directory is the service discovery data that the managers publish for hosts in a ConfigMap.
type Directory struct {
	// URL reaches the managers. Without one, hosts go through the API server's port-forward.
	URL string `json:"url,omitempty"`
	// Watches is the one namespace that they serve, or empty for all.
	Watches string `json:"watches,omitempty"`
	// Replicas are keyed by pod name.
	Replicas map[string]Replica `json:"replicas,omitempty"`
}

// Replica is one running manager.
type Replica struct {
	Port        int       `json:"port"`
	Certificate string    `json:"certificate"`
	Renewed     time.Time `json:"renewed"`
}

// ReadDirectory reads the directory of the managers that run in a namespace.
func ReadDirectory(ctx context.Context, api client.Reader, namespace string) (Directory, error) {
	var object corev1.ConfigMap
	if err := api.Get(ctx, client.ObjectKey{Namespace: namespace, Name: directoryName}, &object); err != nil {
		return Directory{}, fmt.Errorf("looking for the manager in namespace %s: %w", namespace, err)
	}
	directory := Directory{URL: object.Data[urlKey], Watches: object.Data[watchesKey], Replicas: map[string]Replica{}}
	for key, value := range object.Data {
		var replica Replica
		if name, ok := strings.CutPrefix(key, replicaPrefix); ok && json.Unmarshal([]byte(value), &replica) == nil {
			directory.Replicas[name] = replica
		}
	}
	return directory, nil
}

// Registration is one replica's entry in the directory.
type Registration struct {
	// API must not be cached.
	API client.Client
	// Namespace and Name are those of the replica's pod.
	Namespace, Name string
	URL, Watches    string
	Replica         Replica
	// OnReplicaCount receives the number of replicas at each renewal.
	OnReplicaCount func(replicas int64)
}

// +kubebuilder:rbac:groups="",namespace=ward-system,resources=configmaps,resourceNames=ward-link,verbs=get;create;patch

// Publish writes the entry, and removes those of crashed replicas.
func (r Registration) Publish(ctx context.Context) error {
	shared := applycorev1.ConfigMap(directoryName, r.Namespace).WithData(map[string]string{urlKey: r.URL, watchesKey: r.Watches})
	if err := r.API.Apply(ctx, shared, client.FieldOwner("ward-manager"), client.ForceOwnership); err != nil {
		return fmt.Errorf("writing ConfigMap %s/%s: %w", r.Namespace, directoryName, err)
	}
	directory, err := ReadDirectory(ctx, r.API, r.Namespace)
	if err != nil {
		return err
	}
	entries, replicas := map[string]any{}, int64(1)
	for name, replica := range directory.Replicas {
		if time.Since(replica.Renewed) > replicaTTL {
			entries[replicaPrefix+name] = nil
		} else if name != r.Name {
			replicas++
		}
	}
	r.OnReplicaCount(replicas)
	r.Replica.Renewed = time.Now()
	entry, err := json.Marshal(r.Replica)
	if err != nil {
		return err
	}
	entries[replicaPrefix+r.Name] = string(entry)
	return r.patch(ctx, entries)
}

// RunRenewals renews the entry until ctx is cancelled, and then removes it.
func (r Registration) RunRenewals(ctx context.Context, log logr.Logger) {
	for ticks := time.Tick(renewInterval); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case <-ticks:
			if err := r.Publish(ctx); err != nil {
				log.Error(err, "Cannot renew this replica's entry in the directory")
			}
		}
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	if err := r.patch(ctx, map[string]any{replicaPrefix + r.Name: nil}); err != nil {
		log.Error(err, "Cannot remove this replica from the directory")
	}
}

func (r Registration) patch(ctx context.Context, entries map[string]any) error {
	patch, err := json.Marshal(map[string]any{"data": entries})
	if err != nil {
		return err
	}
	object := &corev1.ConfigMap{}
	object.Namespace, object.Name = r.Namespace, directoryName
	return r.API.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch))
}
