package apiserver

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apiextensions-apiserver/pkg/apihelpers"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset"
	listers "k8s.io/apiextensions-apiserver/pkg/client/listers/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
)

const (
	// digestAnnotation records which build's CRD is stored, since the server alters what it is given.
	digestAnnotation = "wardcouncil.io/digest"
	// establishDelay is how long upstream delays creates after establishing a CRD. A single server does not need the delay.
	establishDelay = 2 * time.Second
)

// crdInstaller brings one stored CRD up to date.
type crdInstaller struct {
	client clientset.Interface
	// served is the server's own cache, and so has the CRDs that requests are validated against.
	served  listers.CustomResourceDefinitionLister
	desired *apiextensionsv1.CustomResourceDefinition
}

func installCRDs(ctx context.Context, client clientset.Interface, served listers.CustomResourceDefinitionLister) error {
	group, ctx := errgroup.WithContext(ctx)
	for _, crd := range manifest.ListCRDs() {
		group.Go(func() error {
			if err := (crdInstaller{client: client, served: served, desired: crd}).install(ctx); err != nil {
				return fmt.Errorf("install %s: %w", crd.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

func (i crdInstaller) install(ctx context.Context) error {
	spec, err := json.Marshal(i.desired.Spec)
	if err != nil {
		return err
	}
	metav1.SetMetaDataAnnotation(&i.desired.ObjectMeta, digestAnnotation, fmt.Sprintf("%x", sha256.Sum256(spec)))
	return wait.PollUntilContextCancel(ctx, pollInterval, true, func(ctx context.Context) (bool, error) {
		done, err := i.applyNextChange(ctx)
		if apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err) {
			return false, nil // the cache is stale
		}
		return done, err
	})
}

// applyNextChange performs the next write that the CRD needs. An unchanged CRD needs none.
func (i crdInstaller) applyNextChange(ctx context.Context) (done bool, err error) {
	crds := i.client.ApiextensionsV1().CustomResourceDefinitions()
	stored, err := i.served.Get(i.desired.Name)
	if err != nil {
		_, err = crds.Create(ctx, i.desired, metav1.CreateOptions{})
		return false, err
	}
	stored = stored.DeepCopy()
	established := apihelpers.FindCRDCondition(stored, apiextensionsv1.Established)
	switch {
	case stored.Annotations[digestAnnotation] != i.desired.Annotations[digestAnnotation]:
		stored.Annotations, stored.Spec = i.desired.Annotations, i.desired.Spec
		_, err = crds.Update(ctx, stored, metav1.UpdateOptions{})
	case established == nil || established.Status != apiextensionsv1.ConditionTrue:
	case time.Since(established.LastTransitionTime.Time) < establishDelay:
		established.LastTransitionTime = metav1.NewTime(time.Now().Add(-establishDelay))
		_, err = crds.UpdateStatus(ctx, stored, metav1.UpdateOptions{})
	default:
		done = i.isUsable(ctx)
	}
	return done, err
}

// isUsable reports whether clients can discover and list the kind.
func (i crdInstaller) isUsable(ctx context.Context) bool {
	api, plural := i.client.Discovery().RESTClient(), i.desired.Spec.Names.Plural
	group := "/apis/" + v1alpha1.GroupVersion.String()
	var found metav1.APIResourceList
	return api.Get().AbsPath(group).Do(ctx).Into(&found) == nil &&
		slices.ContainsFunc(found.APIResources, func(r metav1.APIResource) bool { return r.Name == plural }) &&
		isResponseOK(ctx, api.Get().AbsPath(group, plural).Param("limit", "1"))
}
