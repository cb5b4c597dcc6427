package controllers

import (
	"context"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

// GetCouncilSpec returns the spec of the Council in namespace, or the defaults if there is none.
func GetCouncilSpec(ctx context.Context, reader client.Reader, namespace string) (v1alpha1.CouncilSpec, error) {
	var council v1alpha1.Council
	err := reader.Get(ctx, client.ObjectKey{Namespace: namespace, Name: v1alpha1.CouncilName}, &council)
	if apierrors.IsNotFound(err) {
		return manifest.GetDefaultCouncil(), nil
	}
	if err != nil {
		return v1alpha1.CouncilSpec{}, fmt.Errorf("reading the Council of %s: %w", namespace, err)
	}
	return council.Spec, nil
}
