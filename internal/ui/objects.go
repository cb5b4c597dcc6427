package ui

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"wardcouncil.io/ward/api/v1alpha1"
	"wardcouncil.io/ward/internal/manifest"
	"wardcouncil.io/ward/internal/message"
	"wardcouncil.io/ward/internal/placement"
)

const (
	kindAdvisor   = "Advisor"
	kindCouncil   = "Council"
	kindLesson    = "Lesson"
	kindWorkspace = "Workspace"
	kindModel     = "Model"
	kindSession   = "Session"
)

// Object is a resource as the web UI receives it: without secrets, and without annotations, where kubectl copies the
// spec.
type Object struct {
	Kind    string `json:"kind"`
	Name    string `json:"name"`
	Version string `json:"version"`
	// Owner is the GitOps tool that would undo a change.
	Owner  string          `json:"owner,omitempty"`
	Spec   json.RawMessage `json:"spec"`
	Status json.RawMessage `json:"status"`
	// PlacementTexts has, by advisor, the message for the reason that it does not run in a Workspace.
	PlacementTexts map[string]message.Rendered `json:"placementTexts,omitempty"`
}

// Ref names an object in the host's namespace.
type Ref struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
}

// listVisibleKinds omits Session, for which the host has more detail than the API, and OutcomeReport, which is history.
var listVisibleKinds = sync.OnceValue(func() (kinds []string) {
	for _, crd := range manifest.ListCRDs() {
		if kind := crd.Spec.Names.Kind; kind != kindSession && kind != "OutcomeReport" {
			kinds = append(kinds, kind)
		}
	}
	return kinds
})

func getGVK(kind string) schema.GroupVersionKind { return v1alpha1.GroupVersion.WithKind(kind) }

func newEmptyObject[T runtime.Object](kind string) (T, error) {
	obj, _ := manifest.Scheme.New(getGVK(kind)) // an unknown kind fails the assertion
	typed, ok := obj.(T)
	if !ok {
		return typed, fmt.Errorf("unknown kind %q", kind)
	}
	return typed, nil
}

// maskedObjectCache holds the objects of the last State, so that each resource version is masked once.
type maskedObjectCache struct {
	sync.Mutex
	byUID map[types.UID]Object
}

func (b *Backend) listObjects(ctx context.Context) (byKind map[string][]Object, problems []string) {
	b.ensureWatching()
	b.maskedObjects.Lock()
	defer b.maskedObjects.Unlock()
	byKind, byUID := map[string][]Object{}, map[types.UID]Object{}
	for _, kind := range listVisibleKinds() {
		byKind[kind] = []Object{}
		err := b.forEachObject(ctx, kind, func(obj client.Object) (err error) {
			masked, known := b.maskedObjects.byUID[obj.GetUID()]
			if !known || masked.Version != obj.GetResourceVersion() {
				if masked, err = b.maskObject(kind, obj); err != nil {
					return err
				}
			}
			byKind[kind], byUID[obj.GetUID()] = append(byKind[kind], masked), masked
			return nil
		})
		if err != nil {
			problems = append(problems, fmt.Sprintf("%s: %v", kind, err))
		}
		slices.SortFunc(byKind[kind], func(a, b Object) int { return cmp.Compare(a.Name, b.Name) })
	}
	b.maskedObjects.byUID = byUID
	return byKind, problems
}

// checkSynced returns an error until the informer for kind has synced. A cache read would block while the API server is
// unreachable, and sessions must still be shown then.
func (b *Backend) checkSynced(ctx context.Context, kind string) error {
	informer, err := b.cache.GetInformerForKind(ctx, getGVK(kind), cache.BlockUntilSynced(false))
	if err != nil {
		return err
	}
	if !informer.HasSynced() {
		return fmt.Errorf("the cache for namespace %q has not synced with the API server yet", b.namespace)
	}
	return nil
}

// forEachObject calls visit for each relevant object of kind. If there is no Council, it visits the default one.
func (b *Backend) forEachObject(ctx context.Context, kind string, visit func(client.Object) error) error {
	if err := b.checkSynced(ctx, kind); err != nil {
		return err
	}
	list, err := newEmptyObject[client.ObjectList](kind + "List")
	if err != nil {
		return err
	}
	if err := b.cache.List(ctx, list, client.InNamespace(b.namespace), client.UnsafeDisableDeepCopy); err != nil {
		return err
	}
	if kind == kindCouncil && meta.LenList(list) == 0 {
		return visit(newDefaultCouncil())
	}
	return meta.EachListItem(list, func(item runtime.Object) error {
		if obj, ok := item.(client.Object); ok && b.isRelevant(obj) {
			return visit(obj)
		}
		return nil
	})
}

// isRelevant is false for other hosts' Workspaces, and for Lessons that are not pending.
func (b *Backend) isRelevant(obj client.Object) bool {
	switch obj := obj.(type) {
	case *v1alpha1.Workspace:
		return obj.Spec.Host == b.hostName
	case *v1alpha1.Lesson:
		return obj.Spec.Decision == v1alpha1.DecisionPending
	}
	return true
}

func newDefaultCouncil() *v1alpha1.Council {
	return &v1alpha1.Council{ObjectMeta: metav1.ObjectMeta{Name: v1alpha1.CouncilName}, Spec: manifest.GetDefaultCouncil()}
}

func (b *Backend) maskObject(kind string, obj client.Object) (Object, error) {
	masked := Object{Kind: kind, Name: obj.GetName(), Version: obj.GetResourceVersion(), Owner: findGitOpsOwner(obj)}
	fields, err := runtime.DefaultUnstructuredConverter.ToUnstructured(obj)
	if err != nil {
		return masked, err
	}
	hideSecrets(fields)
	for name, part := range map[string]*json.RawMessage{"spec": &masked.Spec, "status": &masked.Status} {
		plaintext := []byte("{}")
		if fields[name] != nil {
			if plaintext, err = json.Marshal(fields[name]); err != nil {
				return masked, err
			}
		}
		*part = b.masker.MaskJSON(plaintext)
	}
	if workspace, ok := obj.(*v1alpha1.Workspace); ok {
		masked.PlacementTexts = map[string]message.Rendered{}
		for _, entry := range workspace.Status.Advisors {
			if !entry.Active {
				masked.PlacementTexts[entry.Name] = placement.DescribeReason(entry.Reason).MapArgs(b.masker.MaskText).Render()
			}
		}
	}
	return masked, nil
}

// findGitOpsOwner returns the GitOps tool that manages obj, or "". Flux and Argo CD take precedence, since both can
// install Helm charts.
func findGitOpsOwner(obj client.Object) string {
	labels, annotations := obj.GetLabels(), obj.GetAnnotations()
	isArgoEntry := func(entry metav1.ManagedFieldsEntry) bool { return strings.HasPrefix(entry.Manager, "argocd") }
	switch {
	case labels["kustomize.toolkit.fluxcd.io/name"] != "" || labels["helm.toolkit.fluxcd.io/name"] != "":
		return "Flux"
	case annotations["argocd.argoproj.io/tracking-id"] != "" || slices.ContainsFunc(obj.GetManagedFields(), isArgoEntry):
		return "Argo CD"
	case labels["app.kubernetes.io/managed-by"] == "Helm":
		return "Helm"
	}
	return ""
}

// exportYAML returns an object as a manifest that can be committed.
func (b *Backend) exportYAML(ctx context.Context, ref Ref) (string, error) {
	byKind, _ := b.listObjects(ctx)
	for _, masked := range byKind[ref.Kind] {
		if masked.Name == ref.Name {
			text, err := yaml.Marshal(buildManifest(ref, masked.Spec))
			return string(text), err
		}
	}
	return "", fmt.Errorf("%s %q not found", ref.Kind, ref.Name)
}

func buildManifest(ref Ref, spec any) map[string]any {
	return map[string]any{
		"apiVersion": v1alpha1.GroupVersion.String(), "kind": ref.Kind, "metadata": map[string]any{"name": ref.Name}, "spec": spec,
	}
}
