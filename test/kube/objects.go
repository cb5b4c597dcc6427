package kube

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	applycorev1 "k8s.io/client-go/applyconfigurations/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/internal/daemon/cluster"
)

const fieldOwner = client.FieldOwner("test")

// addNamespace makes a namespace that admits only pods of the restricted profile.
func (c *Cluster) addNamespace(ctx context.Context, name string) error {
	return c.Admin.Apply(ctx, applycorev1.Namespace(name).WithLabels(map[string]string{"pod-security.kubernetes.io/enforce": "restricted"}), fieldOwner)
}

// SetKey writes a Secret with one entry, apiKey, and labels it for Ward or not.
func (c *Cluster) SetKey(ctx context.Context, namespace, name, key string, labelled bool) error {
	secret := applycorev1.Secret(name, namespace).WithType(corev1.SecretTypeOpaque).WithData(map[string][]byte{"apiKey": []byte(key)})
	if labelled {
		secret.WithLabels(map[string]string{cluster.SecretLabel: "true"})
	}
	return c.Admin.Apply(ctx, secret, fieldOwner)
}
